//! The questions that wait for the user, and their answers.

use std::sync::Arc;

use toolbooth_api::{AnswerApproval, Approval, Error, ListApprovals, Result};
use toolbooth_checkpoint::{Answer, Listed, Question};

use super::context::Context;
use super::remember::{self, Choice};
use super::routes::Routes;
use crate::Gateway;
use crate::host::Connection;

const LONGEST_NOTE: usize = 2000;

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(answer);
}

async fn list(gateway: Context, _: ListApprovals) -> Result<Vec<Approval>> {
    let view = |Listed { id, expires, waiting, question }: Listed<Connection>| {
        let view = &question.prompt.view;
        toolbooth_core::aside(view.arguments.len(), || Approval {
            id,
            expires: gateway.wall_time(expires),
            waiting,
            ..view.clone()
        })
    };
    Ok(gateway.checkpoint.questions.list(gateway.checkpoint.now()).into_iter().map(view).collect())
}

fn question(gateway: &Gateway, id: i64) -> Result<Arc<Question<Connection>>> {
    gateway.checkpoint.questions.get(id, gateway.checkpoint.now()).ok_or_else(|| gone(id))
}

fn gone(id: i64) -> Error {
    Error::not_found(format!(
        "No call waits under the id {id}: it was answered, cancelled or has expired. In a terminal, `toolbooth approvals list` shows those that do."
    ))
}

async fn answer(gateway: Context, AnswerApproval { id, allow, all, note, remember }: AnswerApproval) -> Result<()> {
    let question = question(&gateway, id)?;
    let note = note.map(|note| format!("{:.LONGEST_NOTE$}", note.trim())).filter(|note| !note.is_empty());
    let choice = remember.map(|remember| Choice::offered(&question, allow, note.clone(), &remember)).transpose()?;
    if allow {
        gateway.check_unlocked("Allowing a call")?;
    }
    // The rule goes first: if it cannot be written, the question is still there to be answered in another way.
    let rule = match &choice {
        Some(choice) => choice.write_rule(&gateway, &question).await?,
        None => None,
    };
    let by = gateway.caller_name();
    let answer = match allow {
        true if question.is_review() => Answer::Reconsider,
        true => Answer::Yes { by },
        false => Answer::No { by, note: note.clone() },
    };
    let to_all = all == Some(true) || !matches!(answer, Answer::Yes { .. });
    // The changes are accepted first, since a call that is judged again must find them so.
    if allow && !question.prompt.changes.is_empty() {
        gateway.catalogue.accept_shown(&question.host.server, &question.prompt.changes);
    }
    let waiting = gateway.checkpoint.questions.answer(id, &answer, to_all);
    // A new rule or an accepted change may have settled the question already.
    let is_settled = rule.is_some() || allow && question.is_review();
    let waiting = waiting.or(is_settled.then_some(1)).ok_or_else(|| gone(id))?;
    match choice {
        Some(choice) => choice.give(&gateway, &question, id, rule).await?,
        None if waiting == 0 && !question.is_review() => {
            remember::for_one_retry(&gateway, &question, id, allow, note).await?
        }
        None => return Ok(()),
    }
    gateway.checkpoint.drop_needless_questions().await;
    Ok(())
}
