//! What the checkpoint needs from the program around it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::oneshot;
use toolbooth_core::{CallId, Outcome};
use toolbooth_effects::Reading;
use toolbooth_guards::changed_tool::Review;
use toolbooth_guards::own_files::OwnFiles;
use toolbooth_policy::{ArgumentSchema, Charge, Resolved};
use toolbooth_risk::Assessment;
use toolbooth_risk::secrets::Secrets;

use crate::call::Call;
use crate::facts::{Address, Layers};
use crate::ruling::{Cause, Ruling};

/// The world as one caller meets it. Each entry brings one.
pub trait Host: Send + Sync + 'static {
    /// What the user is shown of a question. The checkpoint only keeps it.
    type Prompt: Send + Sync;

    /// What holds for the call now. Nothing once its server has been removed.
    fn standing(&self, call: &Call) -> Option<Standing>;

    /// Whether these are still the policies in force.
    fn is_current(&self, layers: &Layers) -> bool;

    /// Reads what the call would do, and resolves these paths, on the disk of the program that would run it.
    fn look(&self, call: &Arc<Call>, paths: Vec<PathBuf>) -> impl Future<Output = Looked> + Send;

    /// Completes once every result that the client has seen, on any of its connections, has been reported.
    fn catch_up(&self) -> impl Future<Output = ()> + Send;

    /// How long a call waits for the user.
    fn hold_time(&self) -> Duration;

    fn prompt(
        &self,
        call: &Arc<Call>,
        reading: &Arc<Reading>,
        causes: &[Cause],
        by_limit: bool,
    ) -> impl Future<Output = Self::Prompt> + Send;

    /// A call has begun to wait, so the user must be told.
    fn call_user(&self);

    /// Saves what the call with this number could change, so that it can be undone. An error refuses the
    /// call, with that sentence.
    fn save(
        &self,
        id: CallId,
        call: &Call,
        reading: &Arc<Reading>,
    ) -> impl Future<Output = Result<Option<Box<dyn Saved>>, String>> + Send;
}

/// The files as they were before a call.
pub trait Saved: Send + Sync {
    /// Starts to note what the call changed, and does not block. The receiver completes once that is done.
    fn end(self: Box<Self>, ending: Ending) -> oneshot::Receiver<()>;
}

pub struct Looked {
    pub reading: Reading,
    /// Absent if the disk did not answer in time.
    pub resolved: Option<Resolved>,
}

pub struct Standing {
    pub layers: Layers,
    pub address: Arc<Address>,
    pub is_disabled: bool,
    /// When the client's grant was made.
    pub granted: Option<i64>,
    pub tool: Tool,
    pub secrets: Arc<Secrets>,
    pub own_files: OwnFiles,
}

/// What is known of the tool. A resource or a prompt is described as the tool that would do the same.
pub struct Tool {
    pub assessment: Arc<Assessment>,
    /// The same without the user's word on its category, which must not loosen a baseline.
    pub classified: Arc<Assessment>,
    /// Absent unless the server has listed it.
    pub fingerprint: Option<Arc<str>>,
    pub schema: Option<Arc<ArgumentSchema>>,
    pub review: Review,
}

/// The history, and the clock that its limits and passes run on.
pub trait Ledger: Send + Sync {
    /// Unix milliseconds, which never go back.
    fn now(&self) -> i64;

    /// Writes the row, and then gives its number, or else why it could not be written. Rows keep their order.
    fn write(&self, row: Row, then: Box<dyn FnOnce(Result<CallId, String>) + Send>);

    /// Nothing waits for this. If it cannot be written now, it is written once it can.
    fn write_outcome(&self, call: CallId, ending: Ending, refunds: Vec<Charge>);
}

pub enum Row<'a> {
    Call(&'a Call, &'a Reading, Ruling),
    /// What became of a call that waited. `by` is the program that answered.
    Answer {
        call: CallId,
        ruling: Ruling,
        by: Option<String>,
    },
}

#[derive(Clone, Copy)]
pub struct Ending<'a> {
    pub outcome: Outcome,
    /// False only when the call cannot have run, which gives its quota back.
    pub ran: bool,
    /// The start of the result, as JSON text.
    pub result: &'a str,
    /// False if the result went on.
    pub is_whole: bool,
    /// How long it ran, if its client says. The client may first have asked the user itself.
    pub took: Option<Duration>,
}

impl Ending<'_> {
    pub const NOT_SENT: Self = Self { outcome: Outcome::Cancelled, ran: false, result: "", is_whole: true, took: None };
    pub const UNKNOWN: Self = Self { outcome: Outcome::Unknown, ran: true, result: "", is_whole: true, took: None };
}
