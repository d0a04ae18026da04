//! Why an edit was not made.

use crate::Rejected;

#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("the policy is in YAML, which cannot be edited in place; convert it to JSON first")]
    Yaml,
    #[error("the policy's file has a mistake ({0}); fix it first")]
    Broken(Rejected),
    #[error("the change would make the policy invalid ({0})")]
    Invalid(Rejected),
    #[error("the policy's `{0}` applies to every tool and overrules this change; edit it in the policy's file")]
    Overruled(&'static str),
    #[error("`*` is not a tool's name; change the policy's default instead")]
    Star,
    #[error("that part of the policy has been changed again since, so the edit cannot be undone")]
    Changed,
    #[error("the tool has no such entry; look at its entries again")]
    NoEntry,
    #[error("that entry holds comments or values that this change would lose; edit it in the policy's file")]
    NotPlain,
    #[error("`{0}` is not one JSON value; put text in double quotes and a list in square brackets")]
    Value(String),
}
