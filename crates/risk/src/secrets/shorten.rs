//! A bounded amount of a call's arguments, without secrets.

use toolbooth_core::json::{self, Object};

use super::Secrets;

const MAX_MEMBERS: usize = 64;

/// Valid JSON, and whether it was cut. Short values stay whole, so that a long file's path is not lost with it.
pub fn shorten_arguments(text: &str, limit: usize, secrets: &Secrets) -> (String, bool) {
    if text.len() <= limit {
        return (secrets.redact(text).into(), false);
    }
    let shortened = |value: &str, room: usize| {
        let plain = json::string(value).unwrap_or(value.into());
        let mut kept = secrets.redact_start(&plain, room, true);
        // Escapes take room too.
        while json::quote(&kept).len() > room + 2 {
            kept.truncate(kept.floor_char_boundary(kept.len() * 7 / 8));
        }
        json::quote(&(kept + "…"))
    };
    let object = Object::parse(text).unwrap_or_default();
    let mut members: Vec<_> = object.members().enumerate().collect();
    let keys: usize = members.iter().map(|(_, (key, _))| json::quote(key).len() + 8).sum();
    if members.is_empty() || members.len() > MAX_MEMBERS || keys > limit / 2 {
        return (json::object_of([("…", shortened(text, limit - 16).as_str())]), true);
    }
    members.sort_by_key(|(_, (_, value))| value.len());
    let (mut room, mut kept) = (limit - keys, Vec::new());
    for (done, &(place, (key, value))) in members.iter().enumerate() {
        let share = room / (members.len() - done);
        let value = if value.len() <= share { value.into() } else { shortened(value, share) };
        room = room.saturating_sub(value.len());
        kept.push((place, key, value));
    }
    kept.sort();
    (secrets.redact(&json::object_of(kept.iter().map(|(_, key, value)| (*key, value.as_str())))).into(), true)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn long_arguments_stay_json_within_the_limit_and_keep_their_short_values() {
        let many: serde_json::Map<_, _> = (0..900).map(|number| (format!("key{number}"), json!(number))).collect();
        for long in [json!("é\n".repeat(9000)), json!("\u{1}".repeat(9000)), json!(vec![1; 9000]), many.into()] {
            let text = json!({"content": long, "path": "/a", "n": 1.5}).to_string();
            let (kept, cut) = shorten_arguments(&text, 1024, &Secrets::new(&[]));
            let value: Value = serde_json::from_str(&kept).unwrap();
            assert!(cut && kept.len() <= 1024 && value["content"].as_str().unwrap().ends_with('…'), "{kept}");
            assert_eq!((&value["path"], &value["n"]), (&json!("/a"), &json!(1.5)));
        }
    }

    #[test]
    fn no_cut_leaves_part_of_a_secret() {
        let secret = "correct-Horse-9-battery-Staple-7";
        let secrets = Secrets::new(&[secret.into()]);
        let text = format!("{secret} ").repeat(400);
        for limit in 256..300 {
            assert!(!secrets.redact_start(&text, limit, true).contains("correct"), "cut at {limit}");
        }
    }
}
