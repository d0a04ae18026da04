//! The variables of the user's desktop, which many clients leave out when they start a server: the display, the proxy
//! and the certificates.
//!
//! Whoever starts the gateway takes what it lacks from the programs that started it in turn. The app and the user's
//! commands also keep theirs in the state folder, for when that finds nothing. A group is taken whole, from one source.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::SystemTime;

use crate::home::Home;

pub type Variables = BTreeMap<String, String>;

struct Group {
    /// Below the state folder.
    file: &'static str,
    /// Whoever has none of these lacks the group.
    main: &'static [&'static str],
    others: &'static [&'static str],
}

const DISPLAY: Group = Group {
    file: "desktop/display",
    main: &["DISPLAY", "WAYLAND_DISPLAY"],
    others: &["XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP", "DBUS_SESSION_BUS_ADDRESS"],
};
/// A proxy's URL may hold a password.
const PROXY: Group =
    Group { file: "secrets/proxy", main: &["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"], others: &["NO_PROXY"] };
const CERTIFICATES: Group =
    Group { file: "desktop/certificates", main: &["SSL_CERT_FILE", "SSL_CERT_DIR"], others: &[] };

/// Keeps this process's variables for a gateway that lacks them. A failure only costs that.
pub fn remember(home: &Home) {
    let own = own();
    for group in [DISPLAY, PROXY, CERTIFICATES] {
        let found = group.within(&own);
        if found != group.remembered(home) && (found.is_some() || is_at_desktop()) {
            let _ = group.save(home, found);
        }
    }
}

/// What to give a new gateway beside this process's own variables. The proxy that was kept is left for
/// [`missing_proxy`], so that it can change while the gateway runs.
pub fn missing(home: &Home) -> Variables {
    if is_at_desktop() {
        return Variables::new();
    }
    let own = own();
    // A program with another home folder is not part of this user's desktop, as under `sudo` or in a test.
    let home_of =
        |variables: &Variables| variables.get(if cfg!(windows) { "USERPROFILE" } else { "HOME" }).map(PathBuf::from);
    let own_home = std::env::home_dir();
    let ancestors = toolbooth_os::ancestors_environments().into_iter().map(Variables::from_iter);
    let ancestors: Vec<_> = ancestors.take_while(|ancestor| home_of(ancestor) == own_home).collect();
    let kept = [(DISPLAY, DISPLAY.remembered(home)), (PROXY, None), (CERTIFICATES, CERTIFICATES.remembered(home))];
    let lacking = kept.into_iter().filter(|(group, _)| group.within(&own).is_none());
    let found =
        lacking.filter_map(|(group, kept)| ancestors.iter().find_map(|ancestor| group.within(ancestor)).or(kept));
    found.flatten().filter(|(name, _)| !own.contains_key(name)).collect()
}

/// The proxy that was kept, unless this process has one of its own.
pub fn missing_proxy(home: &Home) -> Variables {
    PROXY.remembered(home).filter(|_| PROXY.within(&own()).is_none()).unwrap_or_default()
}

/// Where to open a window. A gateway can outlast a login, so a display that was kept since it `started` comes first.
pub fn display(home: &Home, started: SystemTime) -> Option<Variables> {
    let is_newer = DISPLAY.path(home).metadata().and_then(|file| file.modified()).is_ok_and(|time| time > started);
    DISPLAY.within(&own()).filter(|_| !is_newer).or_else(|| DISPLAY.remembered(home))
}

/// In a terminal of this machine, what is not set is not wanted. Anywhere else it may only have been left out.
fn is_at_desktop() -> bool {
    io::stdin().is_terminal() && std::env::var_os("SSH_CONNECTION").is_none()
}

fn own() -> Variables {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

impl Group {
    fn within(&self, variables: &Variables) -> Option<Variables> {
        // The proxy's variables are as often in lower case.
        let is_among = |names: &[&str], name: &str| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let members = variables.iter().filter(|(name, _)| is_among(self.main, name) || is_among(self.others, name));
        let members: Variables = members.map(|(name, value)| (name.clone(), value.clone())).collect();
        members.keys().any(|name| is_among(self.main, name)).then_some(members)
    }

    fn path(&self, home: &Home) -> PathBuf {
        home.path().join(self.file)
    }

    /// Only the group's own variables, whatever else has been written to its file.
    fn remembered(&self, home: &Home) -> Option<Variables> {
        let file = toolbooth_os::open_plain(&self.path(home)).ok()?;
        self.within(&serde_json::from_reader(io::BufReader::new(file)).ok()?)
    }

    fn save(&self, home: &Home, variables: Option<Variables>) -> io::Result<()> {
        let path = self.path(home);
        let Some(variables) = variables else { return std::fs::remove_file(path) };
        let folder = path.parent().unwrap_or(home.path());
        toolbooth_os::make_private(folder)?;
        // It is made for its owner alone.
        let draft = tempfile::NamedTempFile::new_in(folder)?;
        serde_json::to_writer(&draft, &variables)?;
        Ok(draft.persist(&path).map(drop)?)
    }
}
