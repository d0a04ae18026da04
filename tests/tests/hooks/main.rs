//! Built-in tools, through the real `toolbooth hook`. Only the real agents run what the hooks let through.

mod agent;
mod calls;
mod model;
mod outcomes;
mod policy;
mod real_agents;
mod real_places;
mod real_run;
mod servers;
