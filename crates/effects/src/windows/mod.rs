//! PowerShell and `cmd`. Their common commands are read as the programs of the table that do the same. Any other
//! command is the hazard `opaque`, since these shells have many of their own that change the system.

mod cmd;
mod cmdlets;
mod powershell;
mod programs;

use crate::dialect::Dialect;
use crate::reader::Reader;
use crate::shell::Stream;
use crate::word::DOWNLOADED;

impl Reader<'_> {
    /// For a line that is the call's own text.
    pub fn whole_line_in(&mut self, dialect: Dialect, line: &str, input: &Stream) {
        if dialect == Dialect::Bash {
            return self.whole_line(line, input);
        }
        self.span.range = None;
        self.refuse_marks(line);
        self.windows_line(dialect, line, input);
        if self.is_lost() {
            self.mention_text(line);
        }
    }

    /// For a line that a command runs.
    pub fn inner_line_in(&mut self, dialect: Dialect, line: &str, input: &Stream) -> Stream {
        if dialect == Dialect::Bash || line.trim_start().starts_with(DOWNLOADED) {
            return self.inner_line(line, input);
        }
        let was_quoted = std::mem::replace(&mut self.scope.is_quoted, true);
        self.windows_line(dialect, line, input);
        self.scope.is_quoted = was_quoted;
        Stream::Unknown
    }

    fn windows_line(&mut self, dialect: Dialect, line: &str, input: &Stream) {
        // Only plain words and pipes are read with enough certainty to prove anything.
        self.out.only_reads &= !line.contains(['$', '%', '^', '`', '(', '{', '[', '@', '&', '#', '!']);
        if !self.spend(line.len()) {
            return;
        }
        // They split a line alike, but for these signs. What `cmd` alone would not know is no reason to ask.
        if dialect == Dialect::Windows && line.contains(['&', '%', '^', '\'', '`', '#']) {
            self.apart(|this| {
                this.scope.scripts += 1;
                this.cmd(line, input);
            });
        }
        if dialect == Dialect::Cmd { self.cmd(line, input) } else { self.powershell(line, input) }
    }
}
