//! A server's risk profile, and what follows from it. The judgements themselves are `toolbooth-risk`'s.
//!
//! `assess` classifies tools, and `preset` gives a server its first policy. `changes` compares each list with what was
//! accepted, `question` asks the user about the difference, and `review` takes the user's word.
//! `withheld` keeps from the model, under any policy, what has a High finding or `lifts` a rule; `instructions` does
//! the same for a server's own text.
//! `report` and `identity` put the profile together, and `layout` words it.

mod assess;
mod changes;
mod identity;
mod instructions;
mod layout;
mod lifts;
mod preset;
mod question;
mod report;
mod review;
mod withheld;

pub use assess::redacted;
pub use changes::{Shown, version_of};
pub use identity::PlainSecrets;
pub use layout::{as_markdown, as_text};
