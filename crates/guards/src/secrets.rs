//! The secrets guard: a key or a password in a call's arguments.

use toolbooth_risk::secrets::Secrets;

use crate::alarm::Alarm;

pub fn check(arguments: &str, known: &Secrets) -> Option<Alarm> {
    // With every kind, so that a yes for one does not carry another out.
    let kinds = Some(known.kinds(arguments).join(", ")).filter(|kinds| !kinds.is_empty())?;
    let message = format!("The arguments hold a secret ({kinds}), which the server would receive.");
    Some(Alarm { message, key: kinds, calls: Vec::new() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_named_by_its_kind_and_a_hash_is_none() {
        let token = ["ghp", "Zx81Qw72Er63Ty54Ui45Op36As27Df18Gh09"].join("_");
        let known = Secrets::new(&["correct-horse-battery".into()]);
        let alarm = check(&format!(r#"{{"a": ["{token}"], "b": "correct%2Dhorse-battery"}}"#), &known).unwrap();
        assert_eq!(alarm.key, "GitHub token, stored secret");
        assert!(!alarm.message.contains(&token) && !alarm.message.contains("horse"));
        let ordinary =
            r#"{"sha": "9fceb02d0ae598e95dc970b74767f19372d61af8", "id": "0b9c1a52-7d1e-4c3f-9a55-2f6e8d7c4b10"}"#;
        assert_eq!(check(ordinary, &known), None);
    }
}
