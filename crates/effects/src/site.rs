//! The machine or container on which a command runs.

use std::rc::Rc;

#[derive(Clone, Default, PartialEq)]
pub enum Site {
    #[default]
    Here,
    Host(Rc<str>),
    /// A container or a pod that is already running.
    Container(Rc<str>),
    /// A new container, in which only the mounted folders matter: (inside, on this disk).
    Fresh(Rc<[(String, String)]>),
}
