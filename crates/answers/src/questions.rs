//! The questions that wait for the user, and their answers.

use toolbooth_api::{AnswerApproval, Approval, Error, Result};
use toolbooth_checkpoint::{Answer, Host, Listed};

use crate::answers::Answers;
use crate::prompt::Prompt;
use crate::remember::{self, Choice};

const LONGEST_NOTE: usize = 2000;

pub fn list<H: Host<Prompt = Prompt>>(answers: &Answers<H>) -> Vec<Approval> {
    let view = |Listed { id, expires, waiting, question }: Listed<H>| {
        let (view, expires) = (&question.prompt.view, answers.catalogue.store.wall_time(expires));
        toolbooth_core::aside(view.arguments.len(), || Approval { id, expires, waiting, ..view.clone() })
    };
    answers.checkpoint.questions.list(answers.checkpoint.now()).into_iter().map(view).collect()
}

fn gone(id: i64) -> Error {
    Error::not_found(format!(
        "No call waits under the id {id}: it was answered, cancelled or has expired. In a terminal, `toolbooth approvals list` shows those that do."
    ))
}

pub async fn answer(
    answers: &Answers<'_, impl Host<Prompt = Prompt>>,
    AnswerApproval { id, allow, all, note, remember }: AnswerApproval,
) -> Result<()> {
    let question = answers.checkpoint.questions.get(id, answers.checkpoint.now()).ok_or_else(|| gone(id))?;
    let note = note.map(|note| format!("{:.LONGEST_NOTE$}", note.trim())).filter(|note| !note.is_empty());
    let choice = remember.map(|remember| Choice::offered(&question, allow, note.clone(), &remember)).transpose()?;
    if allow {
        answers.check_unlocked("Allowing a call")?;
    }
    // The rule goes first: if it cannot be written, the question is still there to be answered in another way.
    let rule = match &choice {
        Some(choice) => choice.write_rule(answers, &question).await?,
        None => None,
    };
    let by = answers.by.clone();
    let answer = match allow {
        true if question.is_review() => Answer::Reconsider,
        true => Answer::Yes { by },
        false => Answer::No { by, note: note.clone() },
    };
    let to_all = all == Some(true) || !matches!(answer, Answer::Yes { .. });
    // The changes are accepted first, since a call that is judged again must find them so.
    if allow && !question.prompt.changes.is_empty() {
        answers.catalogue.accept_shown(&question.prompt.server, &question.prompt.changes);
    }
    let waiting = answers.checkpoint.questions.answer(id, &answer, to_all);
    // A new rule or an accepted change may have settled the question already.
    let is_settled = rule.is_some() || allow && question.is_review();
    let waiting = waiting.or(is_settled.then_some(1)).ok_or_else(|| gone(id))?;
    match choice {
        Some(choice) => choice.give(answers, &question, id, rule).await?,
        None if waiting == 0 && !question.is_review() => {
            remember::for_one_retry(answers, &question, id, allow, note).await?
        }
        None => return Ok(()),
    }
    answers.checkpoint.drop_needless_questions().await;
    Ok(())
}
