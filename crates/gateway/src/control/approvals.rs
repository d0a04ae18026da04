//! Listing and answering questions.

use toolbooth_api::{AnswerApproval, Approval, ListApprovals, Result};

use super::{Context, Routes};
use crate::approvals::Answer;

pub fn routes(routes: &mut Routes) {
    routes.add(list);
    routes.add(answer);
}

async fn list(gateway: Context, _: ListApprovals) -> Result<Vec<Approval>> {
    Ok(gateway.approvals.list())
}

async fn answer(gateway: Context, AnswerApproval { id, allow }: AnswerApproval) -> Result<()> {
    let by = gateway.caller.as_ref().map(|program| program.display().to_string());
    gateway.approvals.answer(id, Answer { allow, by })
}
