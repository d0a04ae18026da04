//! What a file is, told from its path. All names are in lower case, since some disks ignore case.

use crate::names::Names;
use crate::path;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Secrecy {
    None,
    /// Only if it is seen to hold a secret.
    Possible,
    /// Unless it is seen to hold none.
    Likely,
    Certain,
}

static CREDENTIALS: Names = Names::new(
    ".env .env.* .env-* .env_* *.env .dev.vars .dev.vars.* .flaskenv .secrets .secret id_rsa* id_dsa* id_ecdsa* \
     id_ed25519* *_rsa *_ed25519 ssh_host_*_key *.pem *.key *.p12 *.pfx *.p8 *.ppk *.jks *.keystore *.kdbx \
     *.keychain *.keychain-db *.ovpn .netrc _netrc .pgpass .my.cnf .mylogin.cnf .git-credentials .pypirc \
     .vault-token .htpasswd .s3cfg .boto .dockercfg .databrickscfg .vault_pass* credentials.json .credentials.json \
     credentials.toml credentials.tfrc.json credentials.csv *_credentials.json *-credentials.json *accesskeys.csv \
     client_secret*.json service-account*.json service_account*.json serviceaccount*.json *-service-account.json \
     *adminsdk*.json *-key.json kubeconfig *.kubeconfig kubeconfig.y*ml *.tfstate *.tfstate.backup wallet.dat \
     secrets.toml *-token.txt *_token.txt token.txt .token *api_key.txt *api-key.txt passwords.txt passwords.csv \
     .renviron .p4tickets .mnemonic keystore.properties",
);
/// Everything at or below these.
static STORES: Names = Names::new(
    ".ssh .aws .gnupg .azure .oci .password-store .secrets .kube/config* .docker/config.json .config/gcloud \
     .config/gh/hosts.yml .config/hub .config/glab-cli .config/doctl .config/op .config/rclone .config/sops \
     .config/stripe .config/hcloud .config/containers/auth.json .config/git/credentials .config/github-copilot \
     .config/netlify .config/.wrangler/config .config/configstore/firebase-tools.json .config/pypoetry/auth.toml \
     .config/composer/auth.json .composer/auth.json .wrangler/config .fly/config.yml .netlify/config.json \
     .railway/config.json com.vercel.cli/auth.json .pulumi/credentials.json .gem/credentials gem/credentials \
     .cargo/credentials* .codex/auth.json .gemini/oauth_creds.json opencode/auth.json huggingface/token \
     .huggingface/token .kaggle/kaggle.json .local/share/keyrings .local/share/toolbooth library/keychains \
     library/cookies library/application?support/toolbooth appdata/local/toolbooth .mozilla/firefox \
     .config/google-chrome .config/chromium .config/bravesoftware library/application?support/google/chrome \
     library/application?support/firefox etc/shadow etc/gshadow etc/ssl/private etc/wireguard \
     etc/kubernetes/admin.conf run/secrets proc/*/environ appdata/roaming/gcloud appdata/roaming/gnupg \
     appdata/roaming/github?cli/hosts.yml appdata/roaming/rclone appdata/roaming/mozilla/firefox \
     appdata/*/microsoft/credentials appdata/*/microsoft/protect appdata/local/google/chrome \
     appdata/local/microsoft/edge postgresql/pgpass.conf windows/system32/config \
     .config/solana/id.json .foundry/keystores .ethereum/keystore .microsoft/usersecrets .hex/hex.config \
     .dbt/profiles.yml .snowflake .snowsql/config .modal.toml .cloudflared/*.json",
);
static PUBLIC: Names = Names::new(
    "*.pub *.example *.example.* *-example *_example example.* *.sample *.sample.* sample.* *.template *.template.* \
     template.* *.tpl *.tmpl *.dist *.defaults *.schema *.md *.mdx *.ts *.js *.mjs *.cjs *.py *.rs *.go *.rb *.enc \
     *.vault known_hosts* authorized_keys *cert.pem *certs.pem cert*.pem *chain.pem ca.pem *-ca.pem ca-*.pem \
     *bundle.pem *public*.pem *pub.pem *public*.key debug.keystore",
);
/// Keys below these are made for tests, or are somebody else's samples.
static SAMPLES: Names = Names::new("testdata fixtures __fixtures__ node_modules site-packages");
static LIKELY: Names =
    Names::new("secrets.json secrets.yml secrets.yaml secret.yml secret.yaml secrets.*.yml secrets.*.yaml *.tfvars");
/// In the home folder these usually hold a secret, and in a project they seldom do.
static SETTINGS: Names = Names::new(
    ".npmrc .yarnrc.yml .envrc .terraformrc .mcp.json mcp.json mcp_config.json cline_mcp_settings.json .claude.json \
     claude_desktop_config.json opencode.json opencode.jsonc .codex/config.toml .gemini/settings.json \
     zed/settings.json .zed/settings.json goose/config.yaml goose/secrets.yaml .m2/settings.xml \
     .gradle/gradle.properties .bundle/config .bash_history .zsh_history .psql_history .mysql_history \
     consolehost_history.txt",
);
static SELDOM: Names = Names::new(".claude/settings*.json .env.test .env.ci");
static STARTUP: Names = Names::new(
    ".git/hooks .git/config .git/config.worktree .git/modules/*/hooks .git/modules/*/config .git/info/attributes \
     .husky .githooks .gitconfig .config/git/config .mcp.json .claude.json .claude/settings*.json .claude/hooks \
     claude_desktop_config.json managed-settings.json .cursor/mcp.json .cursor/hooks* .cursor/cli.json \
     .codex/config.toml .codex/hooks* .codex/rules .gemini/settings.json .gemini/extensions opencode.json \
     opencode.jsonc .opencode/plugin* .config/opencode/plugin* .config/opencode/config.json mcp_config.json \
     cline_mcp_settings.json .clinerules/hooks .windsurf/hooks.json .github/hooks .copilot/hooks \
     .copilot/*.json .github/copilot/settings*.json documents/cline/hooks .cline/hooks .cline/data/settings \
     .codeium/hooks.json windsurf/hooks.json .opencode/tool* .codex/*.config.toml \
     .roo/mcp.json .kiro/settings .zed/settings.json .zed/tasks.json zed/settings.json \
     goose/config.yaml .vscode/tasks.json .vscode/settings.json .vscode/mcp.json code/user/settings.json \
     code/user/tasks.json code/user/mcp.json .envrc .bashrc .bash_profile .bash_login .bash_logout .bash_aliases \
     .profile .zshrc .zshenv .zprofile .zlogin .zlogout .kshrc .cshrc .tcshrc .xinitrc .xprofile .config/fish \
     .config/nushell .config/autostart .config/systemd .config/environment.d .ssh/config .ssh/rc \
     .ssh/authorized_keys* library/launchagents library/launchdaemons *profile.ps1 programs/startup etc/cron* \
     spool/cron etc/profile* etc/bash.bashrc etc/zsh* etc/environment etc/systemd etc/init.d etc/rc.local \
     etc/ld.so.preload",
);
static PROFILES: Names = Names::new(
    ".bashrc .bash_profile .bash_login .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .kshrc .cshrc .tcshrc \
     config.fish *profile.ps1",
);
static GIT_HOOKS: Names = Names::new(".git/hooks .husky .githooks");
/// Folders that hold a client's hooks, so that taking one away switches them off.
static CLIENTS: Names =
    Names::new(".claude .codex .gemini .cursor .copilot .opencode .windsurf .codeium .clinerules .cline");
/// What a build, an install or a test run makes again.
static BUILT: Names = Names::new(
    "node_modules dist dist-* build _build .build builddir cmake-build-* cmakefiles target out .out obj coverage \
     .coverage htmlcov .nyc_output .next .nuxt .output .svelte-kit .astro .vite .turbo .nx .angular .expo \
     .docusaurus .parcel-cache .vercel .netlify .wrangler .serverless .open-next .aws-sam cdk.out .terraform \
     .terragrunt-cache storybook-static playwright-report test-results test-output blob-report allure-results \
     bower_components .pnpm-store .yarn/cache _site __pycache__ .venv venv .venv* .tox .nox .eggs *.egg-info \
     *.dist-info .hypothesis .ipynb_checkpoints .gradle .kotlin .cxx .bloop .metals .bsp pods deriveddata .dart_tool \
     .stack-work dist-newstyle zig-out elm-stuff bazel-* vendor/bundle public/assets public/packs public/build \
     .cache .*cache .*-cache *_cache .sass-cache tmp .tmp temp .temp tmp-* tmp_* .tmp-* temp-* temp_* *-tmp \
     __generated__ *.dsym .swiftpm .godot .vs .pio .cpcache .shadow-cljs .elixir_ls _opam .lake nimcache .quarto \
     *.rcheck .snakemake .nextflow",
);
/// Below `src`, folders of these names are as often written by hand.
const ALSO_SOURCE: &str = "build out target coverage temp";
/// Rebuilt too, but only where git ignores them.
static BUILT_IF_IGNORED: Names = Names::new(
    "build out target coverage temp bin lib libs vendor deps env cache caches gen generated output outputs public \
     site www release debug pkg esm cjs es types artifacts reports screenshots log logs classes .bundle .yarn .idea",
);
static LEFTOVERS: Names = Names::new(
    "*.log *.log.* *.tmp *.temp *.bak *.orig *.rej *.swp *.swo *~ *.pid *.sock *.lock *.lockb package-lock.json \
     pnpm-lock.yaml go.sum *.pyc *.pyo *.o *.a *.so *.dylib *.dll *.exe *.obj *.class *.jar *.war *.whl *.tgz *.gem \
     *.vsix *.map *.min.js *.tsbuildinfo *.out *.prof *.profraw *.gcda *.gcno *.lcov *.aux *.toc *.snap.new *.test \
     *-wal *-shm *-journal .ds_store thumbs.db .coverage* coverage.* *.bbl *.blg *.bcf *.fls *.fdb_latexmk \
     *.synctex.gz *.lof *.lot *.nav *.snm *.beam *.hi *.elc *.pdb *.gch",
);
/// Below the home folder: package caches, and the notes that clients have their agents keep.
static SCRATCH: Names = Names::new(
    "~/.cache ~/library/caches ~/appdata/local/temp ~/appdata/local/npm-cache ~/appdata/local/pip/cache \
     ~/appdata/local/yarn/cache ~/appdata/local/pnpm/store ~/appdata/local/go-build ~/.npm ~/.pnpm-store ~/.local/share/pnpm/store \
     ~/.yarn/berry/cache ~/.bun/install/cache ~/.node-gyp ~/.cargo/registry ~/.cargo/git ~/go/pkg ~/.m2/repository \
     ~/.gradle/caches ~/.gradle/daemon ~/.ivy2/cache ~/.nuget/packages ~/.pub-cache ~/.composer/cache \
     ~/.cocoapods/repos ~/library/developer/xcode/deriveddata ~/.claude/plans ~/.claude/todos \
     ~/.claude/projects/*/memory ~/.claude/tasks ~/.gemini/tmp ~/.cursor/plans ~/.copilot/session-state \
     ~/.local/share/opencode/plans ~/.local/share/opencode/tool-output",
);
pub const TEMPORARY: [&str; 7] =
    ["/tmp", "/var/tmp", "/private/tmp", "/private/var/tmp", "/var/folders", "/private/var/folders", "/dev/shm"];

pub fn secrecy(full: &str, is_in_project: bool) -> Secrecy {
    let full = full.to_lowercase();
    // `.env*` is judged as `.env`.
    let name = path::name(&full).trim_end_matches('*');
    let found = if SELDOM.hold(&full) {
        Secrecy::Possible
    } else if CREDENTIALS.has(name) || STORES.hold(&full) {
        Secrecy::Certain
    } else if LIKELY.has(name) {
        Secrecy::Likely
    } else if SETTINGS.hold(&full) {
        if is_in_project { Secrecy::Possible } else { Secrecy::Likely }
    } else {
        return Secrecy::None;
    };
    let is_public =
        PUBLIC.has(name) || SAMPLES.hold(&full) || full.ends_with("/.ssh/config") || full.contains("/ssl/certs/");
    if is_public { Secrecy::None } else { found }
}

pub fn is_secret_name(written: &str) -> bool {
    secrecy(written, true) > Secrecy::None
}

pub fn starts_programs(full: &str) -> bool {
    let full = full.to_lowercase();
    STARTUP.hold(&full) && !full.ends_with(".sample") && !full.ends_with(".md") && !SAMPLES.hold(&full)
}

/// Who runs what a startup file says. It goes on from "which".
pub fn run_by(full: &str) -> &'static str {
    let full = full.to_lowercase();
    if PROFILES.hold(&full) {
        "your shell runs each time it starts"
    } else if GIT_HOOKS.hold(&full) {
        "git runs by itself"
    } else if path::name(&full).starts_with("authorized_keys") {
        "decides who may sign in"
    } else {
        "decides what runs later"
    }
}

pub fn holds_hooks(full: &str) -> bool {
    let full = full.to_lowercase();
    CLIENTS.has(path::name(&full))
        || ["/.config/opencode", "/.codeium/windsurf", "/documents/cline"].iter().any(|folder| full.ends_with(folder))
}

/// `inner` is the path from the project's folder.
pub fn is_rebuilt(inner: &str) -> bool {
    let inner = inner.to_lowercase();
    let is_source =
        inner.split('/').skip_while(|part| *part != "src").any(|part| crate::names::among(part, ALSO_SOURCE));
    (BUILT.hold(&inner) && !is_source || LEFTOVERS.has(path::name(&inner))) && !inner.contains("backup")
}

pub fn is_rebuilt_if_ignored(inner: &str) -> bool {
    BUILT_IF_IGNORED.hold(&inner.to_lowercase())
}

/// `inner` is the path from the home folder.
pub fn is_scratch(inner: &str) -> bool {
    SCRATCH.hold(&format!("~/{}", inner.to_lowercase()))
}

/// Neither a file nor a disk.
pub fn is_stream(full: &str) -> bool {
    let device = full.strip_prefix("/dev/").unwrap_or_default();
    crate::names::among(device, "null zero random urandom stdin stdout stderr tty full") || device.starts_with("fd/")
}

/// A file that is meant to be empty.
pub fn is_marker(full: &str) -> bool {
    crate::names::among(path::name(full), "__init__.py py.typed .gitkeep .keep .nojekyll")
}

pub fn is_credential_name(written: &str) -> bool {
    secrecy(written, true) == Secrecy::Certain
}

/// A database that is one file, and not one that tests make.
pub fn is_database(full: &str) -> bool {
    let name = path::name(full).to_lowercase();
    [".db", ".sqlite", ".sqlite3", ".duckdb"].iter().any(|end| name.ends_with(end)) && !name.contains("test")
}

pub fn is_system(full: &str) -> bool {
    let on_a_drive = full.get(1..).unwrap_or_default().to_lowercase();
    ["/dev", "/sys", "/proc", "/boot", "/etc"].iter().any(|system| path::is_within(full, system))
        || [":/windows", ":/program files", ":/program files (x86)"]
            .iter()
            .any(|system| path::is_within(&on_a_drive, system))
}
