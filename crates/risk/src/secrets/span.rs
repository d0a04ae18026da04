//! Where in a text a secret was found.

#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub start: usize,
    pub end: usize,
    pub kind: &'static str,
    /// False for what is worth keeping out of the history but not worth stopping a call for.
    pub certain: bool,
}

/// In order, with overlapping spans joined.
pub(super) fn merged(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| (span.start, !span.certain));
    spans.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
            kept.certain |= next.certain;
        }
        overlaps
    });
    spans
}
