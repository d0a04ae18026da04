//! JSON, TOML and YAML as one tree whose nodes know their place in the text, so that an edit touches nothing else.

mod append;
mod edit;
mod json;
mod mistakes;
mod node;
mod toml;
mod yaml;

use std::ops::Range;
use std::path::Path;

pub(crate) use edit::{New, Splice};
use node::Mistake;
pub(crate) use node::{Layout, Member, Node, Value};

use toolbooth_core::text::{self, Encoding};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Json,
    Toml,
    Yaml,
    /// Its front matter, which is YAML. Subagents are defined so.
    Markdown,
}

#[derive(Clone)]
pub(crate) struct Document {
    pub text: String,
    pub root: Node,
    pub format: Format,
    encoding: Encoding,
}

impl Format {
    /// By the file's suffix. An unknown one stands for JSON.
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "toml" => Self::Toml,
            "yaml" | "yml" => Self::Yaml,
            "md" => Self::Markdown,
            _ => Self::Json,
        }
    }
}

impl Document {
    pub fn read(bytes: &[u8], format: Format) -> Result<Self, String> {
        let (text, encoding) =
            text::decode(bytes).ok_or("It is neither UTF-8 nor UTF-16 with a byte order mark. Save it as UTF-8.")?;
        Self::parse(text, format, encoding)
    }

    fn parse(text: String, format: Format, encoding: Encoding) -> Result<Self, String> {
        let source = with_line_feeds(&text);
        let (name, root) = match format {
            Format::Json => ("JSON", json::parse(&source)),
            Format::Toml => ("TOML", toml::parse(&source)),
            Format::Yaml => ("YAML", yaml::parse(&source)),
            Format::Markdown => ("YAML", yaml::parse(front_matter(&source))),
        };
        let root = root.and_then(|root| match root.value {
            Value::Map(_) => Ok(root),
            _ => Err(Mistake(root.span.start, "expected keys and values".into())),
        });
        root.map(|root| Self { text, root, format, encoding }).map_err(|Mistake(at, cause)| {
            let before = source.get(..at).unwrap_or(&source);
            let line = before.matches('\n').count() + 1;
            let column = before.chars().rev().take_while(|letter| *letter != '\n').count() + 1;
            let cause = mistakes::usual_cause(&source, at, format == Format::Json)
                .unwrap_or_else(|| cause.trim().trim_end_matches('.').replace('\n', "; "));
            format!("It is not valid {name} at line {line}, column {column}: {cause}. Mend that and try again.")
        })
    }

    pub fn bytes(&self) -> Vec<u8> {
        text::encode(&self.text, self.encoding)
    }

    pub fn slice(&self, span: Range<usize>) -> &str {
        self.text.get(span).unwrap_or_default()
    }
}

/// From its opening line, so that offsets stay the same.
fn front_matter(text: &str) -> &str {
    let end = text.find("\n---").filter(|_| text.starts_with("---"));
    end.and_then(|end| text.get(..=end)).unwrap_or_default()
}

/// A lone carriage return ends a line too. Offsets stay the same.
fn with_line_feeds(text: &str) -> String {
    text.split("\r\n").map(|part| part.replace('\r', "\n")).collect::<Vec<_>>().join("\r\n")
}
