//! Gives a request the variables that move clients' files.

use std::collections::BTreeMap;

use tokio::sync::OnceCell;
use toolbooth_api::Result;
use toolbooth_clients::{Clients, MOVING_VARIABLES};

use crate::clients::files::{blocking, clients};
use crate::control::Context;

/// The clients as the caller sees them. An app that was opened from the menu has none of the variables of the user's
/// shell, so the shell is asked for them, once.
pub async fn callers_clients(gateway: &Context, variables: Option<BTreeMap<String, String>>) -> Result<Clients> {
    static ASKED: OnceCell<()> = OnceCell::const_new();
    let found = clients(gateway, variables)?;
    if gateway.is_from_app() {
        let ask = async || {
            let mut in_shell = found.clone();
            in_shell.machine.variables = toolbooth_launch::login_variables(&MOVING_VARIABLES).await;
            let _ = blocking(&in_shell, Clients::remember_variables).await;
        };
        ASKED.get_or_init(ask).await;
    }
    Ok(found)
}
