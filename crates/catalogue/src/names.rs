//! The names of servers, policies and clients.

use toolbooth_api::{Error, Result};

pub const LONGEST_NAME: usize = 512;

/// The name among `known` that `name` is most likely a slip for.
pub fn near<'a>(name: &str, known: impl Iterator<Item = &'a String>) -> Option<&'a String> {
    let distance = |other: &String| strsim::damerau_levenshtein(&name.to_lowercase(), &other.to_lowercase());
    let close = |other: &&String| other.len().abs_diff(name.len()) <= 8 && distance(other) <= (name.len() / 4).min(2);
    known.filter(close).min_by_key(|other| distance(other))
}

/// What to say of a name that is not among `known`.
pub fn hint<'a>(name: &str, known: impl Iterator<Item = &'a String> + Clone) -> String {
    let mut names: Vec<_> = known.clone().map(|name| format!("`{name}`")).collect();
    names.sort();
    match near(name, known) {
        Some(near) => format!("Did you mean `{near}`? "),
        None if names.is_empty() || names.len() > 12 => String::new(),
        None => format!("Known: {}. ", names.join(", ")),
    }
}

/// For a name that is new. Almost any text will do, since none ever becomes a path or a query.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() || name.len() > LONGEST_NAME || name.contains('\0') {
        return Err(Error::invalid(format!("A {what}'s name must be text of 1 to {LONGEST_NAME} bytes.")));
    }
    if name.starts_with('@') && ["server", "policy"].contains(&what) {
        return Err(Error::invalid(format!("Names that begin with `@` are Toolbooth's own. Give the {what} another.")));
    }
    Ok(())
}
