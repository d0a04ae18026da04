//! A category as it is being worked out, with the evidence so far.

use crate::tool::Word;
use crate::{Category, Confidence, Evidence, EvidenceSource as Source};

pub(super) struct Verdict<'a> {
    pub category: Category,
    pub confidence: Confidence,
    pub evidence: Vec<Evidence>,
    pub verb: Option<&'a Word>,
}

impl Verdict<'_> {
    pub fn set(&mut self, category: Category, source: Source, quote: &str) {
        if category != self.category {
            self.category = category;
            self.confidence = self.confidence.min(Confidence::Medium);
        }
        let evidence = Evidence::new(source, quote);
        if !self.evidence.contains(&evidence) {
            self.evidence.push(evidence);
        }
    }

    pub fn raise(&mut self, category: Category, source: Source, quote: &str) {
        if category > self.category {
            self.set(category, source, quote);
        }
    }
}
