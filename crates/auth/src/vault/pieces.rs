//! Keeps a text that is too long for one entry in several. The entry itself then only names its pieces, and is
//! switched last, so that an interrupted write leaves the old text whole.

use super::trouble::Trouble;

/// No stored text starts so, since each is JSON.
const MARK: &str = "pieces ";

pub trait Entries {
    fn get(&self, account: &str) -> Result<Option<String>, Trouble>;
    /// No text deletes the entry.
    fn set(&self, account: &str, text: Option<&str>) -> Result<(), Trouble>;
}

fn names(account: &str, head: Option<&str>) -> Option<Vec<String>> {
    let (series, count) = head?.strip_prefix(MARK)?.split_once(' ')?;
    Some((0..count.parse::<u16>().ok()?).map(|number| format!("{account}-{series}-{number}")).collect())
}

pub fn read(entries: &impl Entries, account: &str) -> Result<Option<String>, Trouble> {
    let head = entries.get(account)?;
    names(account, head.as_deref()).map_or(Ok(head), |names| names.iter().map(|name| entries.get(name)).collect())
}

/// `longest` is in bytes of UTF-8, which are never fewer than the units of UTF-16.
pub fn write(entries: &impl Entries, account: &str, text: Option<&str>, longest: usize) -> Result<(), Trouble> {
    let old = if longest == usize::MAX { None } else { names(account, entries.get(account)?.as_deref()) };
    let (mut rest, mut pieces) = (text.unwrap_or_default(), Vec::new());
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(longest));
        pieces.push(piece);
    }
    let head = (pieces.len() > 1).then(|| format!("{MARK}{} {}", toolbooth_core::random_id(4), pieces.len()));
    let new = names(account, head.as_deref()).unwrap_or_default();
    let remove = |names: &[String]| names.iter().for_each(|name| _ = entries.set(name, None));
    new.iter()
        .zip(pieces)
        .try_for_each(|(name, piece)| entries.set(name, Some(piece)))
        .inspect_err(|_| remove(&new))?;
    // If this fails, it may still have been done, so the new pieces stay.
    entries.set(account, head.as_deref().or(text))?;
    // The new text is in force, so a piece that cannot be removed is no failure.
    remove(&old.unwrap_or_default());
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::collections::HashMap;

    use super::*;

    impl Entries for RefCell<HashMap<String, String>> {
        fn get(&self, account: &str) -> Result<Option<String>, Trouble> {
            Ok(self.borrow().get(account).cloned())
        }

        fn set(&self, account: &str, text: Option<&str>) -> Result<(), Trouble> {
            assert!(text.is_none_or(|text| text.encode_utf16().count() <= 40));
            match text {
                Some(text) => self.borrow_mut().insert(account.into(), text.into()),
                None => self.borrow_mut().remove(account),
            };
            Ok(())
        }
    }

    /// Refuses every write after so many.
    struct Failing(RefCell<HashMap<String, String>>, std::cell::Cell<usize>);

    impl Entries for Failing {
        fn get(&self, account: &str) -> Result<Option<String>, Trouble> {
            self.0.get(account)
        }

        fn set(&self, account: &str, text: Option<&str>) -> Result<(), Trouble> {
            self.1.set(self.1.get().checked_sub(1).ok_or(Trouble::Refused(String::new()))?);
            self.0.set(account, text)
        }
    }

    #[test]
    fn a_write_that_stops_at_any_step_leaves_the_text_that_it_reports() {
        let (old, new) = ("a".repeat(100), "b".repeat(100));
        for steps in 0..8 {
            let entries = Failing(RefCell::default(), steps.into());
            assert!(write(&entries.0, "id", Some(&old), 40).is_ok());
            let wanted = if write(&entries, "id", Some(&new), 40).is_ok() { &new } else { &old };
            assert_eq!(read(&entries, "id").ok().flatten().as_ref(), Some(wanted), "after {steps} steps");
        }
    }

    #[test]
    fn a_long_text_comes_back_whole_and_leaves_no_piece_behind() {
        let entries = RefCell::new(HashMap::new());
        for text in [Some("é😀a".repeat(100)), Some("b".repeat(81)), Some("short".into()), Some("c".repeat(41)), None]
        {
            assert!(write(&entries, "id", text.as_deref(), 40).is_ok());
            assert_eq!(read(&entries, "id").ok(), Some(text));
        }
        assert_eq!(entries.borrow().len(), 0);
    }
}
