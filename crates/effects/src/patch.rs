//! The files that a patch changes: unified diffs, and the `*** Begin Patch` form that some clients use.

use crate::files::Touch;
use crate::reader::Reader;
use crate::word::Word;

impl Reader<'_> {
    /// Whether it names any file.
    pub fn patch(&mut self, text: &str) -> bool {
        let (mut old, mut touched) = (None, Vec::new());
        for line in text.lines() {
            let after = |start: &str| line.trim_start().strip_prefix(start).map(str::trim);
            if let Some(file) = after("*** Add File:").or(after("*** Move to:")).or(line.strip_prefix("rename to ")) {
                touched.push((Touch::Write, file));
            } else if let Some(file) = after("*** Update File:") {
                touched.push((Touch::Edit, file));
            } else if let Some(file) = after("*** Delete File:") {
                touched.push((Touch::Delete, file));
            } else if let Some(file) = line.strip_prefix("rename from ") {
                touched.push((Touch::MoveAway, file));
            } else if let Some(file) = line.strip_prefix("copy from ") {
                touched.push((Touch::Copy, file));
            } else if let Some(file) = line.strip_prefix("copy to ") {
                touched.push((Touch::Write, file));
            } else if let (Some(old), Some(new)) = (old, line.strip_prefix("+++ ").map(file_of)) {
                touched.push(match (old, new) {
                    (old, "/dev/null") => (Touch::Delete, old),
                    ("/dev/null", new) => (Touch::Write, new),
                    (_, new) => (Touch::Edit, new),
                });
            }
            old = line.strip_prefix("--- ").map(file_of);
        }
        touched.iter().for_each(|&(how, file)| self.touch(how, &Word::new(crate::path::with_home(file, self.home()))));
        self.out.only_reads = false;
        !touched.is_empty()
    }
}

fn file_of(header: &str) -> &str {
    let file = header.split('\t').next().unwrap_or_default().trim().trim_matches('"');
    file.strip_prefix("a/").or(file.strip_prefix("b/")).unwrap_or(file)
}
