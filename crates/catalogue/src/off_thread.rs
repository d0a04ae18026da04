//! Work on tools' definitions, which can take long even for a short list.

use toolbooth_api::{Error, Result};

/// Definitions of more bytes than this are worked on in the blocking pool.
const SMALL: usize = 8 << 10;

/// Does work on so many bytes of definitions without holding up other connections' calls.
pub async fn off_thread<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    if bytes <= SMALL { Ok(work()) } else { tokio::task::spawn_blocking(work).await.map_err(Error::failed) }
}
