//! What a command's input comes from, and where its output goes.

use std::ops::Range;
use std::rc::Rc;

use super::Stream;
use super::syntax::Redirect;
use crate::files::Touch;
use crate::reader::Reader;
use crate::word::{DOWNLOADED, is_mark, unmarked};
use crate::{Access, Action, path};

/// The end of a longer input is left out of its effect.
const LONGEST_INPUT: usize = 64 * 1024;

impl Reader<'_> {
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        range: &Range<usize>,
        input: &Stream,
        run: impl FnOnce(&mut Self, &Stream) -> Stream,
    ) -> Stream {
        let first_effect = self.scope.pipe_start.take().unwrap_or(self.out.effects.len());
        let (mut input, mut files) = (input.clone(), Vec::new());
        self.point_at(range);
        for redirect in redirects {
            match redirect {
                Redirect::From(file) => {
                    let file = self.expand(file).pop().unwrap_or_default();
                    self.touch(Touch::Read, &file);
                    input = match &file.text {
                        text if text.contains(DOWNLOADED) => Stream::Downloaded,
                        text if text.starts_with("/dev/fd/") || text.len() > 4096 => Stream::Unknown,
                        _ => Stream::File(file),
                    };
                }
                Redirect::Text(body) => {
                    let text = body.get().map(|body| self.expand_whole(body).text).unwrap_or_default();
                    self.fed(&text);
                    let text: Rc<str> = text.into();
                    self.documents.extend((!self.scope.is_captured && self.scope.scripts == 0).then(|| text.clone()));
                    input = Stream::Text(text);
                }
                Redirect::To { file, appends, is_output } => {
                    let file = self.expand(file).pop().unwrap_or_default();
                    files.push((self.locate(&file), file, *appends, *is_output));
                }
            }
        }
        // The files are opened before the command runs, and so before any `cd` in it.
        let folder = self.scope.folder.clone();
        let mut output = run(self, &input);
        let folder = std::mem::replace(&mut self.scope.folder, folder);
        self.point_at(range);
        for (full, file, appends, is_output) in files {
            let is_blank = match &output {
                Stream::Nothing => true,
                Stream::Text(text) => text.trim().is_empty(),
                Stream::File(source) => source.text == "/dev/null",
                _ => full.as_deref().is_some_and(|full| self.has_read(full, first_effect)),
            };
            let is_blank = is_blank || matches!(&output, Stream::File(source) if *source == file);
            self.touch(
                if appends {
                    Touch::Append
                } else if is_blank && is_output {
                    Touch::Empty
                } else {
                    Touch::Write
                },
                &file,
            );
            if matches!(&output, Stream::Committed(old) if is_output && path::name(&old.text) == path::name(&file.text))
            {
                self.discards_changes_in(&file);
            }
            if is_output {
                self.keep_text(full, &std::mem::replace(&mut output, Stream::Nothing), appends);
            }
        }
        self.scope.folder = folder;
        output
    }

    pub fn fed(&mut self, text: &str) {
        self.effect(Action::Input { text: unmarked(&text[..text.floor_char_boundary(LONGEST_INPUT)]) });
    }

    /// `sort list > list` empties the file before it is read.
    fn has_read(&self, full: &str, first_effect: usize) -> bool {
        self.out.effects[first_effect..].iter().take(16).any(|effect| {
            matches!(&effect.action, Action::Path { access: Access::Read, path: Some(read), .. } if read == full)
        })
    }

    /// So that a script which the line writes and then runs can be followed.
    pub fn keep_text(&mut self, full: Option<String>, contents: &Stream, appends: bool) {
        let Some(full) = full.filter(|full| !full.contains(is_mark) && self.is_here()) else { return };
        let old = self.written.remove(&full).filter(|_| appends).unwrap_or_default();
        if let Stream::Text(text) = contents
            && self.spend(old.len() + text.len())
        {
            self.written.insert(full, format!("{old}{text}").into());
        }
    }
}
