//! Built-in tools, through the real `toolbooth hook`. Only `real_agents` runs what the hooks let through.

mod agent;
mod calls;
mod model;
mod outcomes;
mod policy;
mod real_agents;
mod servers;
