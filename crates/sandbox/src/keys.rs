//! The well-known places of credentials in a home. A folder that is given does not bring those in it along.

use std::path::PathBuf;

use crate::site::{home, real};

const PLACES: &str = ".ssh .gnupg .aws .azure .oci .kube .docker .password-store .pki .netrc .git-credentials .npmrc \
    .pypirc .pgpass .vault-token .cargo/credentials.toml .claude.json .claude/.credentials.json .codex/auth.json \
    .gemini/oauth_creds.json .config/gcloud .config/gh .config/glab-cli .config/op .config/rclone .config/sops \
    .config/git/credentials .config/github-copilot .local/share/keyrings .local/share/kwalletd .mozilla .thunderbird \
    .config/google-chrome .config/chromium .config/BraveSoftware .config/microsoft-edge snap/firefox snap/chromium";

/// The real paths of those that exist.
pub fn keys() -> Vec<PathBuf> {
    let home = home();
    let found = PLACES.split_whitespace().map(|name| home.join(name)).filter(|path| path.exists());
    // People switch one off with a link to `/dev/null`.
    found.map(|path| real(&path)).filter(|path| path.is_dir() || path.is_file()).collect()
}
