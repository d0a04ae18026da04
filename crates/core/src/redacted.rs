//! Text whose secrets have been taken out. The history accepts no other.

use std::sync::LazyLock;

pub struct Redacted(Text);

enum Text {
    Ready(String),
    Later { bytes: usize, text: LazyLock<String, Box<dyn FnOnce() -> String + Send>> },
}

impl Redacted {
    /// Only for the code that redacts, and for text that never held anything from outside.
    pub fn assume(text: String) -> Self {
        Self(Text::Ready(text))
    }

    /// Redacted by whoever first reads it, so that the agent does not wait for that.
    pub fn later(text: String, redact: impl FnOnce(&str) -> String + Send + 'static) -> Self {
        Self(Text::Later { bytes: text.len(), text: LazyLock::new(Box::new(move || redact(&text))) })
    }

    /// The memory that it holds. Unlike its length, this never changes and takes no redacting.
    pub fn size(&self) -> usize {
        match &self.0 {
            Text::Ready(text) => text.len(),
            Text::Later { bytes, .. } => *bytes,
        }
    }
}

impl std::ops::Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        match &self.0 {
            Text::Ready(text) => text,
            Text::Later { text, .. } => text,
        }
    }
}
