//! What differs between Linux, macOS and Windows. `unix` and `windows` offer the same names, in three parts:
//! `socket` for the gateway's owner-only sockets, `group` for a server's whole process tree, and `process` for this
//! process itself. `file` opens files with care.

mod ancestry;
mod descriptors;
mod environment;
mod file;
mod origin;
mod process_table;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

use tokio::io::{AsyncRead, AsyncWrite};

pub use ancestry::{client_process, is_running};
pub use descriptors::has_spare_descriptors;
pub use environment::ancestors_environments;
pub use file::{FileId, is_being_written, leave_to_sqlite, open_plain};
pub use origin::{ORIGIN, origin};
pub use process_table::own_program;
pub use system::group::{Group, command};
#[cfg(windows)]
pub use system::job::{is_bound_to_job, run_outside_job};
pub use system::process::{
    StdioModes, Watch, close_stdout, ending, leave_session, make_private, raise_file_limit, spawn_detached, stdio,
    user_tag,
};
pub use system::socket::{Listener, Reader, Stream, Writer};

pub type Input = Box<dyn AsyncRead + Send + Sync + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Sync + Unpin>;
