//! The lock. An agent with a shell can run `toolbooth` too, so while the lock is on, a yes and any change that is
//! not provably stricter are taken only from the desktop app, or once the user has confirmed them there.

mod requests;
mod wording;

use std::path::PathBuf;
use std::time::Duration;

use toolbooth_api::{Activated, AnswerHeldChange, Error, HeldChange, ListHeldChanges, Result, SetLock};
use toolbooth_catalogue::settings::LOCK;

use crate::Gateway;
use crate::control::{Context, Routes};

/// Enough for a saved file to settle. One on a dead drive is not waited for.
const APPLYING: Duration = Duration::from_secs(3);
/// Present once the user has turned the lock on or left it off, so that the app offers it only once.
const CHOSEN: &str = "lock.chosen";

pub fn routes(routes: &mut Routes) {
    routes.add(set);
    routes.add(changes);
    routes.add(answer);
    routes.add(requests::list);
    routes.add(requests::confirm);
}

impl Gateway {
    pub fn is_lock_chosen(&self) -> bool {
        self.catalogue.settings.is_locked() || self.catalogue.settings.text(CHOSEN).is_some()
    }
}

async fn set(gateway: Context, SetLock { locked }: SetLock) -> Result<()> {
    if locked == gateway.catalogue.settings.is_locked() {
        return gateway.catalogue.put_setting(CHOSEN, Some("yes".into())).await;
    }
    gateway.check_unlocked("Turning the lock off")?;
    let own = gateway.caller.clone().filter(|program| crate::app::is_named(program));
    let app: Option<PathBuf> = match own.or_else(crate::app::installed) {
        _ if !locked => None,
        Some(app) if gateway.caller.is_some() => Some(app),
        Some(_) => {
            return Err(Error::invalid(
                "This system does not say which program is calling, so the lock cannot work here.",
            ));
        }
        None => {
            return Err(Error::invalid(
                "With the lock on, only the desktop app can say yes, and it is not installed. Install it first.",
            ));
        }
    };
    gateway.catalogue.put_setting(LOCK, app.map(|app| app.display().to_string())).await?;
    gateway.catalogue.put_setting(CHOSEN, Some("yes".into())).await?;
    // What the lock held back is an ordinary save once it is off.
    gateway.catalogue.apply_files(APPLYING).await;
    gateway.note(format!("The lock was turned {}", if locked { "on" } else { "off" }));
    Ok(())
}

async fn changes(gateway: Context, _: ListHeldChanges) -> Result<Vec<HeldChange>> {
    Ok(gateway.catalogue.held_changes())
}

async fn answer(gateway: Context, AnswerHeldChange { policy, hash, accept }: AnswerHeldChange) -> Result<Activated> {
    gateway.catalogue.answer_held_change(&gateway.policy_turn(&policy).await, &policy, &hash, accept).await
}
