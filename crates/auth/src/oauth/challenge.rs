//! What a `WWW-Authenticate` header says about signing in.

#[derive(Debug, Default, Clone, PartialEq)]
pub struct Challenge {
    /// It offers the `Bearer` scheme.
    pub bearer: bool,
    pub resource_metadata: Option<String>,
    pub scopes: Vec<String>,
}

impl Challenge {
    pub fn parse(header: &str) -> Self {
        let (mut challenge, mut in_bearer, mut rest) = (Self::default(), false, header);
        loop {
            rest = rest.trim_start_matches([' ', '\t', ',']);
            if rest.is_empty() {
                return challenge;
            }
            let (word, after) = rest.split_at(rest.find([' ', '\t', ',', '=']).unwrap_or(rest.len()));
            let Some(after) = after.trim_start().strip_prefix('=') else {
                in_bearer = word.eq_ignore_ascii_case("bearer");
                challenge.bearer |= in_bearer;
                rest = after;
                continue;
            };
            let (value, after) = value(after.trim_start());
            match word.to_ascii_lowercase().as_str() {
                "resource_metadata" if in_bearer => challenge.resource_metadata = Some(value),
                "scope" if in_bearer => challenge.scopes = value.split_whitespace().map(String::from).collect(),
                _ => {}
            }
            rest = after;
        }
    }
}

/// The value at the start of the text, and what follows it.
fn value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = text.split_at(text.find([' ', '\t', ',']).unwrap_or(text.len()));
        return (value.into(), rest);
    };
    let (mut value, mut characters) = (String::new(), quoted.chars());
    while let Some(character) = characters.next().filter(|&character| character != '"') {
        value.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    (value, characters.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bearer_challenge_counts_and_quotes_hide_nothing() {
        let header = r#"Basic scope="no", bearer error_description="a \"b\", scope=c", Scope = "x y",resource_metadata=https://a.test/m, DPoP scope=no"#;
        let wanted = Challenge {
            bearer: true,
            resource_metadata: Some("https://a.test/m".into()),
            scopes: vec!["x".into(), "y".into()],
        };
        assert_eq!(Challenge::parse(header), wanted);
        for end in 0..5 {
            assert_eq!(Challenge::parse(&header[..end]), Challenge::default());
        }
        assert!(Challenge::parse("Bearer abc==, =, scope=\"\\").bearer);
    }
}
