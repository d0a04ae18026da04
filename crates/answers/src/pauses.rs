//! Pausing everything, or one client, server or connection. A pause holds at once, even if it cannot be stored.

use toolbooth_api::{Error, Pause, Result, SetPaused};
use toolbooth_catalogue::settings::PAUSED;
use toolbooth_checkpoint::Host;

use crate::answers::Answers;

/// The narrower pauses, as a JSON list.
const KEY: &str = "pauses";
const MAX_PAUSES: usize = 256;

pub fn restore(answers: &Answers<'_, impl Host>) {
    let settings = &answers.catalogue.settings;
    // A list that cannot be read pauses everything, since we cannot know what it spared.
    let stored = settings.text(KEY).map(|text| serde_json::from_str(&text).unwrap_or_else(|_| vec![Pause::default()]));
    answers.checkpoint.pauses.change(|pauses| *pauses = stored.unwrap_or_default());
    answers.checkpoint.pauses.pause_all(settings.is_paused());
}

/// `open` are the ids of the connections.
pub async fn set(
    answers: &Answers<'_, impl Host>,
    SetPaused { paused, only }: SetPaused,
    open: &[String],
) -> Result<()> {
    if !paused {
        answers.check_unlocked("Resuming")?;
    }
    let Some(only) = only.filter(|only| *only != Pause::default()) else { return put_all(answers, paused).await };
    let mut pauses = answers.checkpoint.pauses.list();
    let was_paused = pauses.extract_if(.., |pause| *pause == only).count() > 0;
    if paused {
        check_known(answers, &only, open)?;
        pauses.push(only);
    } else if answers.checkpoint.pauses.is_all_paused() {
        return Err(Error::invalid("Everything is paused. Resume with no client, server or connection named."));
    } else if !was_paused {
        return Err(Error::not_found(
            "Nothing is paused in just that way. In a terminal, `toolbooth status` lists the pauses.",
        ));
    }
    if pauses.len() > MAX_PAUSES {
        return Err(Error::invalid("There are too many pauses. Resume some, or pause everything."));
    }
    put(answers, pauses).await
}

pub async fn end_all(answers: &Answers<'_, impl Host>) -> Result<()> {
    let stored = put(answers, Vec::new()).await;
    put_all(answers, false).await.and(stored)
}

async fn put_all(answers: &Answers<'_, impl Host>, paused: bool) -> Result<()> {
    answers.checkpoint.pauses.pause_all(paused);
    answers.catalogue.put_setting(PAUSED, paused.then(|| "yes".into())).await
}

async fn put(answers: &Answers<'_, impl Host>, new: Vec<Pause>) -> Result<()> {
    answers.checkpoint.pauses.change(|pauses| *pauses = new);
    save(answers).await
}

pub(crate) async fn save(answers: &Answers<'_, impl Host>) -> Result<()> {
    let text = serde_json::to_string(&answers.checkpoint.pauses.list()).map_err(Error::failed)?;
    answers.catalogue.put_setting(KEY, Some(text)).await
}

/// A pause under a mistyped name would stop nothing.
fn check_known(
    answers: &Answers<'_, impl Host>,
    Pause { client, server, connection }: &Pause,
    open: &[String],
) -> Result<()> {
    if let Some(server) = server {
        answers.catalogue.registry().server_or_builtin(server)?;
    }
    let has_grant =
        |client: &String| answers.catalogue.registry().grants.values().any(|grants| grants.contains_key(client));
    match (client.as_ref().filter(|client| !has_grant(client)), connection.as_ref().filter(|id| !open.contains(id))) {
        (Some(client), _) => Err(Error::not_found(format!(
            "No client is named `{client}`. In a terminal, `toolbooth grant list` shows their names."
        ))),
        (_, Some(id)) => Err(Error::not_found(format!(
            "There is no connection `{id}`. In a terminal, `toolbooth connections` lists them."
        ))),
        _ => Ok(()),
    }
}
