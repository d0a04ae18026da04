//! Puts the relay's questions to the gateway. Without a gateway, every question is answered with a refusal.

use std::collections::{HashSet, VecDeque};
use std::time::Duration;

use tokio::time::{Instant, timeout};
use toolbooth_mcp::checkpoint::{CheckpointEnd, MAX_KEPT_RESULT, Report, Ruling, Ticket, Verdict};
use toolbooth_mcp::link;

use super::gateway::{Gateway, Link};

const MAX_KEPT: usize = 4096;
/// After a failure to start the gateway, so that a flood of calls does not become a flood of starts.
const REST: Duration = Duration::from_millis(500);
const WRITING: Duration = Duration::from_secs(30);

pub async fn ask(gateway: Gateway, first: Link, relay_side: CheckpointEnd) {
    let mut asker = Asker { relay_side, open: HashSet::new(), kept: VecDeque::new(), roots: None };
    let mut link = first;
    while asker.converse(link).await {
        // Asking again would count them twice, and a question to the user died with the gateway.
        for ticket in std::mem::take(&mut asker.open) {
            asker.refuse(ticket, "Toolbooth's gateway stopped before it could decide.");
        }
        match asker.reconnect(&gateway).await {
            Some(next) => link = next,
            None => return,
        }
    }
}

struct Asker {
    relay_side: CheckpointEnd,
    /// The questions without a last verdict.
    open: HashSet<Ticket>,
    /// What is to be sent first on the next link.
    kept: VecDeque<Report>,
    /// The relay reports them once, and each new gateway needs them.
    roots: Option<Vec<String>>,
}

impl Asker {
    /// True if the gateway went away, false if the relay did.
    async fn converse(&mut self, Link { mut input, mut output }: Link) -> bool {
        let mut batch: Vec<_> = self.roots.take().map(Report::Roots).into_iter().chain(self.kept.drain(..)).collect();
        loop {
            if !batch.is_empty() {
                for report in &batch {
                    self.open.extend(report.question());
                    match report {
                        Report::Withdraw(ticket) => _ = self.open.remove(ticket),
                        Report::Roots(roots) => self.roots = Some(roots.clone()),
                        _ => {}
                    }
                }
                if !matches!(timeout(WRITING, link::send(&mut output, &batch)).await, Ok(Ok(()))) {
                    batch.into_iter().for_each(|report| self.keep(report));
                    return true;
                }
                batch.clear();
            }
            tokio::select! {
                biased;
                ruling = input.next() => {
                    let Some(ruling) = ruling else { return true };
                    if let Ruling::On(ticket, verdict) = &ruling && !matches!(verdict, Verdict::Held(_)) {
                        self.open.remove(ticket);
                    }
                    let _ = self.relay_side.rulings.send(ruling);
                }
                count = self.relay_side.reports.recv_many(&mut batch, 256) => if count == 0 { return false },
            }
        }
    }

    /// Waits for a question, since only a new request starts a gateway.
    async fn reconnect(&mut self, gateway: &Gateway) -> Option<Link> {
        let mut failure: Option<(Instant, String)> = None;
        loop {
            let Some(report) = self.relay_side.reports.recv().await else { return self.last_link(gateway).await };
            let Some(ticket) = report.question() else {
                self.keep(report);
                continue;
            };
            let is_up = toolbooth_api::start::dial(&gateway.home.connector_socket()).await.is_ok();
            let cause = match failure.take().filter(|(when, _)| when.elapsed() < REST && !is_up) {
                Some(recent) => recent,
                None => match gateway.reopen().await {
                    Ok(link) => {
                        self.kept.push_back(report);
                        return Some(link);
                    }
                    Err(cause) => (Instant::now(), cause),
                },
            };
            self.refuse(ticket, &failure.insert(cause).1);
        }
    }

    /// Hands the last outcomes to a gateway that someone else has started meanwhile.
    async fn last_link(&self, gateway: &Gateway) -> Option<Link> {
        let running =
            !self.kept.is_empty() && toolbooth_api::start::dial(&gateway.home.connector_socket()).await.is_ok();
        if running { gateway.reopen().await.ok() } else { None }
    }

    fn keep(&mut self, mut report: Report) {
        match &mut report {
            Report::Ended(ended) => {
                ended.result = ended.result[..ended.result.floor_char_boundary(MAX_KEPT_RESULT)].into()
            }
            Report::Roots(_) | Report::Health(_) | Report::Blocked(_) => {}
            _ => return,
        }
        if self.kept.len() < MAX_KEPT {
            self.kept.push_back(report);
        }
    }

    fn refuse(&self, ticket: Ticket, cause: &str) {
        let text = format!(
            "Toolbooth could not check this request, so nothing ran. {cause} Retry once; if that fails too, tell the user."
        );
        let _ = self.relay_side.rulings.send(Ruling::On(ticket, Verdict::Refuse(text)));
    }
}
