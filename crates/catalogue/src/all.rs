//! The policy `@all`, which every call must get past beside its server's own.

use toolbooth_store::{Catalogue as Stored, PolicyRow};

pub const NAME: &str = "@all";
/// No other policy's id is a word.
pub const ID: &str = "all";
/// The id of the server that was called `@all` before that name was reserved. Its entries still say so.
pub const FORMER_NAMESAKE: &str = "all.namesake";

const FIRST: &str = r#"// Rules for every server. A call must get past these and its server's own.
{
  "version": "1",
  "default": "allow"
}
"#;

/// What a start has changed in memory, and has yet to store.
pub struct Unstored {
    /// The policy that had the name, with its new one. Its server, if it has one, has the same.
    pub renamed: Option<PolicyRow>,
    pub server_id: Option<String>,
}

/// Adds `@all` if it is missing. That needs no write, so it exists on a full disk too.
pub fn ensure(stored: &mut Stored) -> Option<Unstored> {
    if stored.policies.iter().any(|(row, _)| row.id == ID) {
        return None;
    }
    let is_free = |name: &String| stored.policies.iter().all(|(row, _)| row.name != *name);
    let free =
        std::iter::once("_all".to_owned()).chain((2_u32..).map(|number| format!("_all-{number}"))).find(is_free)?;
    let namesake = stored.policies.iter_mut().map(|(row, _)| row).find(|row| row.name == NAME);
    let renamed = namesake.map(|row| {
        row.name.clone_from(&free);
        row.clone()
    });
    let server_id = stored.servers.iter_mut().find(|server| server.name == NAME).map(|server| {
        server.name = free;
        server.id.clone()
    });
    stored.settings.extend(server_id.clone().map(|id| (FORMER_NAMESAKE.into(), id)));
    let row = PolicyRow { id: ID.into(), name: NAME.into(), file: format!("{ID}.json"), revision: 1 };
    stored.policies.push((row, FIRST.into()));
    Some(Unstored { renamed, server_id })
}
