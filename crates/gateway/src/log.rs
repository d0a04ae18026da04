//! The gateway's own log, on standard error. Every line is redacted here, and its hidden characters are made visible.

use std::fmt;
use std::sync::{Arc, OnceLock};

use toolbooth_auth::Vault;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

static VAULT: OnceLock<Arc<Vault>> = OnceLock::new();

pub fn start() {
    // Complaining of a full disk or a closed terminal would panic. Libraries' events may hold secrets of any kind.
    let lines =
        tracing_subscriber::fmt::layer().event_format(Line).with_writer(std::io::stderr).log_internal_errors(false);
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("toolbooth", Level::INFO))
        .try_init();
}

/// From now on the stored secrets are redacted too, and not only those of known kinds.
pub fn redact_with(vault: Arc<Vault>) {
    VAULT.get_or_init(|| vault);
}

struct Line;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Line {
    fn format_event(&self, _: &FmtContext<S, N>, mut writer: Writer, event: &Event) -> fmt::Result {
        let mut text = String::new();
        event.record(&mut |_: &_, value: &dyn fmt::Debug| text += &format!("{value:?}"));
        let secrets = VAULT.get().map(|vault| vault.known()).unwrap_or_default();
        writeln!(writer, "{:.0} {}", jiff::Timestamp::now(), toolbooth_core::visible(&secrets.redact(&text)))
    }
}
