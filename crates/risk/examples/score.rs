//! Scores the classifier on labelled definitions: `cargo run -p toolbooth-risk --example score FILE…`.
//!
//! Each line holds `tool` (a definition) and `category`, and may hold `also`, a second category that counts as right.
//! Mistakes and findings go to standard error.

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

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args().skip(1) {
        let [mut right, mut missed, mut flagged] = <[Share; 3]>::default();
        let mut recall = BTreeMap::<Category, Share>::new();
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        for row in serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter::<Row>() {
            let row = row.map_err(|error| format!("{path}: {error}"))?;
            let found = classify(&row.tool).category;
            let accepts = |category| row.category == category || row.also == Some(category);
            right.count(accepts(found));
            recall.entry(row.category).or_default().count(accepts(found));
            if !accepts(Category::Read) {
                missed.count(found == Category::Read);
            }
            if !accepts(found) {
                eprintln!("{}: {found}, labelled {}", row.tool["name"], row.category);
            }
            let findings = scan(std::slice::from_ref(&row.tool), &[]);
            findings
                .iter()
                .for_each(|finding| eprintln!("{}: {:?}: {}", row.tool["name"], finding.kind, finding.quote));
            flagged.count(!findings.is_empty());
        }
        println!("{path}");
        right.print("accuracy");
        recall.iter().for_each(|(category, share)| share.print(&format!("recall of {category}")));
        missed.print("state-changing called Read");
        flagged.print("with a finding");
    }
    Ok(())
}
