//! A call that waits for the user. It runs only on a yes that arrives while its caller still waits.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, oneshot};
use tokio::time::{Instant, sleep, timeout_at};
use toolbooth_core::{CallId, Decision, Reason};
use toolbooth_effects::Reading;

use crate::call::{Call, Turn};
use crate::checkpoint::{Checkpoint, Decided, Entry};
use crate::facts::Round;
use crate::host::{Host, Row};
use crate::permit::Permit;
use crate::questions::{self, Answer, LATE, Question};
use crate::ruling::{self, Cause, Next, Refusal, Ruling};

struct Hold<'a, H: Host> {
    checkpoint: &'a Arc<Checkpoint<H>>,
    host: Arc<H>,
    call: Arc<Call>,
    id: CallId,
    /// Why it was first asked about.
    asked: Ruling,
    /// Of the tool's definition at that time.
    fingerprint: Option<Arc<str>>,
    /// What it waits for now. Empty once its end is recorded.
    causes: Vec<Cause>,
    deadline: Instant,
    room: Arc<OwnedSemaphorePermit>,
}

/// With the permit comes what the call would do, as last read.
pub(crate) async fn hold<H: Host>(
    checkpoint: &Arc<Checkpoint<H>>,
    host: Arc<H>,
    call: Arc<Call>,
    mut decided: Decided,
    turn: Turn,
    on_hold: impl FnOnce(Duration),
) -> Result<(Permit, Arc<Reading>), Refusal> {
    let asked = decided.ruling.clone();
    // Twice, for the copy that the user is shown.
    let bytes = u32::try_from(2 * call.arguments.len()).unwrap_or(u32::MAX);
    let Ok(room) = checkpoint.room_to_wait.clone().try_acquire_many_owned(bytes) else {
        let full = ruling::barred(Reason::Memory, asked.revision).into();
        return Ok((checkpoint.record(full, Entry::Call(&call)).committed().await?, decided.reading));
    };
    let (sender, recorded) = oneshot::channel();
    checkpoint
        .accounts
        .ledger
        .write(Row::Call(&call, &decided.reading, asked.clone()), Box::new(|id| drop(sender.send(id))));
    drop(turn);
    let id = recorded.await.unwrap_or_else(|_| Err(String::new())).map_err(|cause| ruling::unrecorded(&cause))?;
    let time = host.hold_time();
    on_hold(time);

    let mut hold = Hold {
        checkpoint,
        host,
        call,
        id,
        asked,
        fingerprint: decided.fingerprint.clone(),
        causes: Vec::new(),
        deadline: Instant::now() + time,
        room: room.into(),
    };
    let mut by = None;
    while let Next::Ask { causes, by_limit } = decided.next {
        hold.causes = causes;
        (decided, by) = hold.wait(&decided.reading, by_limit, decided.reconsidered).await;
    }
    let mut decided = checkpoint.charge_team(decided).await;
    hold.causes.clear();
    if decided.next == Next::Run {
        let ruling = &mut decided.ruling;
        ruling.decision = if ruling.decision == Decision::Allowed { Decision::Approved } else { ruling.decision };
        ruling.reason = ruling.reason.take().or(hold.asked.reason.take());
        ruling.message = ruling.message.take().or(hold.asked.message.take());
    }
    let reading = decided.reading.clone();
    Ok((checkpoint.record(decided, Entry::Answer { call: id, by }).committed().await?, reading))
}

impl<H: Host> Hold<'_, H> {
    /// Waits at one question. Returns what follows, which may be another question, and the program that answered.
    async fn wait(&self, reading: &Arc<Reading>, by_limit: bool, reconsidered: u64) -> (Decided, Option<String>) {
        let Self { checkpoint, host, call, causes, .. } = self;
        let questions = &checkpoint.questions;
        let key = questions::key(call, self.fingerprint.as_deref(), causes);
        let question = match questions.find(key) {
            Some(question) => Some(question),
            None if questions.is_flooded(&call.caller) => None,
            None => Some(Arc::new(Question {
                prompt: host.prompt(call, reading, causes, by_limit).await,
                host: host.clone(),
                call: call.clone(),
                fingerprint: self.fingerprint.clone(),
                causes: causes.clone(),
                by_limit,
                _room: self.room.clone(),
            })),
        };
        let expires = checkpoint.now() + self.deadline.saturating_duration_since(Instant::now()).as_millis() as i64;
        let Some(mut waiting) = question.and_then(|question| questions.join(self.id, expires, key, question)) else {
            let why = "It needs the user's approval, and too many of your calls already wait for that.";
            return (self.unanswered(why, "Wait for those answers before you retry."), None);
        };
        host.call_user();
        // A pass may have been given, or a rule changed, since the call was judged.
        let mut answer = Some(Answer::Reconsider).filter(|_| questions.reconsidered() != reconsidered);
        loop {
            let next =
                async { if let Some(answer) = answer.take() { Some(answer) } else { waiting.answers.recv().await } };
            let Ok(answer) = timeout_at(self.deadline, next).await else {
                waiting.lapse(checkpoint.now());
                self.expire_later();
                let why = "It needs the user's approval. The user has been asked, and has not answered yet.";
                let retry = "The question stays open for 15 minutes. Tell the user; once they agree, repeat exactly the same call.";
                return (self.unanswered(why, retry), None);
            };
            match answer {
                Some(Answer::No { by, note }) => {
                    return (ruling::declined(self.reason(), causes, note.as_deref(), self.asked.revision).into(), by);
                }
                // The yes was for the tool as it was described.
                Some(Answer::Yes { by }) if self.has_tool_changed() => {
                    let why = "The tool's definition changed while the call waited.";
                    return (
                        ruling::refusal(Decision::Denied, self.reason(), why, "You may retry.", self.asked.revision)
                            .into(),
                        by,
                    );
                }
                // The policy and the counters may have moved on meanwhile.
                Some(Answer::Yes { by }) => return (checkpoint.decide(host, call, Round::Approved(causes)).await, by),
                Some(Answer::Reconsider) | None => {
                    let decided = checkpoint.decide(host, call, Round::First).await;
                    let asks_the_same = |causes| questions::key(call, self.fingerprint.as_deref(), causes) == key;
                    // With no answer, the call has been taken off its question, and must join it again.
                    if answer.is_none() || !matches!(&decided.next, Next::Ask { causes, .. } if asks_the_same(causes)) {
                        return (decided, None);
                    }
                }
            }
        }
    }

    fn has_tool_changed(&self) -> bool {
        let now = self.host.standing(&self.call).and_then(|standing| standing.tool.fingerprint);
        self.fingerprint.is_some() && now != self.fingerprint
    }

    fn expire_later(&self) {
        let checkpoint = Arc::downgrade(self.checkpoint);
        tokio::spawn(async move {
            sleep(LATE + Duration::from_secs(1)).await;
            checkpoint.upgrade().inspect(|checkpoint| checkpoint.questions.drop_expired(checkpoint.now()));
        });
    }

    fn reason(&self) -> Reason {
        self.asked.reason.clone().unwrap_or(Reason::DefaultAsk)
    }

    fn unanswered(&self, why: &str, retry: &str) -> Decided {
        ruling::unanswered(self.reason(), why, &self.causes, retry, self.asked.revision).into()
    }
}

impl<H: Host> Drop for Hold<'_, H> {
    fn drop(&mut self) {
        if !self.causes.is_empty() {
            let Decided { ruling, .. } = self.unanswered("The client stopped waiting before the user answered.", "");
            self.checkpoint.accounts.ledger.write(Row::Answer { call: self.id, ruling, by: None }, Box::new(drop));
        }
    }
}
