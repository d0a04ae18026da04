//! Asking the user as seldom as possible: the queue of questions, the answers, and the passes that remember them.

mod answer;
pub mod away;
mod passes;
mod question;
mod queue;

pub use passes::{Pass, Passes, Scope};
pub use question::{Cause, Pending, Question};
pub use queue::{Approvals, Word};

use crate::control::Routes;

pub fn routes(routes: &mut Routes) {
    answer::routes(routes);
    away::routes(routes);
}
