//! What every command is given.

use anyhow::Result;
use toolbooth_api::start::own_program;
use toolbooth_api::{Client, Home, Method, Surroundings};

use crate::output;

pub struct Context {
    pub home: Home,
    pub json: bool,
}

impl Context {
    /// Starts the gateway if it is not running.
    pub async fn gateway(&self) -> Result<Client> {
        Ok(Client::connect_or_start(&self.home, &own_program()?).await?.on_waiting(say_waiting))
    }

    pub async fn running_gateway(&self) -> Result<Client> {
        Ok(Client::connect(&self.home).await?.on_waiting(say_waiting))
    }

    pub async fn call<M: Method>(&self, method: M) -> Result<M::Reply> {
        Ok(self.gateway().await?.call(method).await?)
    }

    /// Prints what is meant for people, unless a program is reading.
    pub fn tell(&self, text: &str) {
        if !self.json {
            output::say(text);
        }
    }
}

fn say_waiting() {
    output::warn("The lock is on. Confirm this in the Toolbooth app, within 2 minutes.");
}

/// This process's folder and variables, for a server that the gateway starts on its behalf.
pub fn surroundings() -> Option<Surroundings> {
    Some(Surroundings {
        directory: std::env::current_dir().ok()?.into_os_string().into_string().ok()?,
        environment: environment(),
    })
}

pub fn environment() -> Vec<(String, String)> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}
