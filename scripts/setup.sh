# What `run`, `test` and `package` share: finding what is missing, and installing or naming it.
# shellcheck shell=bash disable=SC2034

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit 1
target="${CARGO_TARGET_DIR:-target}"

gateway_packages=(build-essential ca-certificates)
app_packages=(pkg-config libwebkit2gtk-4.1-dev libayatana-appindicator3-dev librsvg2-dev libxdo-dev)

step() { printf '\n==> %s\n' "$*" >&2; }

fail() {
    printf '%s\n' "$*" >&2
    exit 1
}

# Whether the first version is the second or a later one.
at_least() { [ "$(printf '%s\n' "$1" "$2" | sort -V | head -n 1)" = "$2" ]; }

need_rust() {
    local wanted
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    command -v cargo >/dev/null || fail "Rust is missing. Install Rust $wanted or later with rustup."
    at_least "$(rustc --version | cut -d' ' -f2)" "$wanted" || fail "Rust $wanted or later is needed. Run: rustup update"
}

need_node() {
    command -v npm >/dev/null || fail "Node.js is missing. Install Node.js 20.19 or later, with npm."
    at_least "$(node -p process.versions.node)" 20.19 || fail "Node.js 20.19 or later is needed."
}

# Installs those of the Debian packages that are missing. Elsewhere, it names them and goes on.
need_packages() {
    local package missing=() sudo=()
    if ! command -v apt-get >/dev/null; then
        if [ "$(uname)" = Darwin ]; then
            echo "On macOS, install the command-line tools first: xcode-select --install" >&2
        else
            echo "If a step fails, install your system's equivalents of these Debian packages: $*" >&2
        fi
        return
    fi
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    step "Installing ${missing[*]}"
    if [ "$(id -u)" != 0 ]; then
        command -v sudo >/dev/null || fail "As root, run: apt-get install ${missing[*]}"
        sudo=(sudo)
    fi
    "${sudo[@]}" apt-get update -qq >&2
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# The tests and the benchmark start a Redis of their own, so the service that its package brings is switched off again.
# One that was there before is left alone.
need_team_packages() {
    local had_redis sudo=()
    had_redis=$(command -v redis-server || true)
    need_packages minisign redis-server
    [ -z "$had_redis" ] && command -v apt-get >/dev/null && command -v systemctl >/dev/null || return 0
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" systemctl disable --now redis-server >&2 || true
}

# Installs a folder's npm packages, unless they are those of its lock file already.
need_modules() {
    cmp -s "$1/package-lock.json" "$1/node_modules/.installed" && return
    step "Installing the npm packages of $1"
    (cd "$1" && npm ci --no-audit --no-fund >&2 && cp package-lock.json node_modules/.installed)
}

# Given a Python, a folder and a list of requirements, installs those there, unless they are there already.
need_python_packages() {
    cmp -s "$3" "$2/.installed" && return
    step "Installing the Python packages of $3"
    "$1" -m venv --clear "$2"
    "$2/bin/pip" install --quiet --disable-pip-version-check --requirement "$3"
    cp "$3" "$2/.installed"
}

# The app embeds its screens, so they are built first.
build_screens() {
    need_node
    need_modules ui
    step "Building the screens"
    npm --prefix ui run --silent build >&2
}
