//! Scores the classifier on labelled definitions: `cargo run -p toolbooth-risk --example score FILE…`.
//!
//! Each line holds `tool` (a definition) and `category`, and may hold `also`, a second category that counts as right.
//! A file with second labels is also scored without them. Mistakes and findings go to standard error.

use std::collections::BTreeMap;
use std::error::Error;

use serde::Deserialize;
use toolbooth_risk::{Category, classify, scan};

#[derive(Deserialize)]
struct Row {
    tool: serde_json::Value,
    category: Category,
    also: Option<Category>,
}

#[derive(Default)]
struct Share(usize, usize);

impl Share {
    fn count(&mut self, hit: bool) {
        self.0 += usize::from(hit);
        self.1 += 1;
    }

    fn print(&self, label: &str) {
        println!("  {label:<28}{:>6.1}%  {} of {}", 100.0 * self.0 as f64 / self.1.max(1) as f64, self.0, self.1);
    }
}

#[derive(Default)]
struct Score {
    right: Share,
    recall: BTreeMap<Category, Share>,
    called_read: Share,
}

impl Score {
    fn count(&mut self, found: Category, label: Category, also: Option<Category>) {
        let accepts = |category| label == category || also == Some(category);
        self.right.count(accepts(found));
        self.recall.entry(label).or_default().count(accepts(found));
        if !accepts(Category::Read) {
            self.called_read.count(found == Category::Read);
        }
    }

    fn print(&self) {
        self.right.print("accuracy");
        self.recall.iter().for_each(|(category, share)| share.print(&format!("recall of {category}")));
        self.called_read.print("state-changing called Read");
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args().skip(1) {
        let [mut either, mut strict] = <[Score; 2]>::default();
        let mut flagged = Share::default();
        let mut has_second_labels = false;
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        for row in serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter::<Row>() {
            let row = row.map_err(|error| format!("{path}: {error}"))?;
            let found = classify(&row.tool).category;
            either.count(found, row.category, row.also);
            strict.count(found, row.category, None);
            has_second_labels |= row.also.is_some();
            if found != row.category && Some(found) != row.also {
                eprintln!("{}: {found}, labelled {}", row.tool["name"], row.category);
            }
            let findings = scan(std::slice::from_ref(&row.tool), &[]);
            findings
                .iter()
                .for_each(|finding| eprintln!("{}: {:?}: {}", row.tool["name"], finding.kind, finding.quote));
            flagged.count(!findings.is_empty());
        }
        println!("{path}");
        either.print();
        flagged.print("with a finding");
        if has_second_labels {
            println!("{path}, by the first label alone");
            strict.print();
        }
    }
    Ok(())
}
