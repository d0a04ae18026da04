//! How many more files and sockets this process can open.

const SPARE: usize = 24;

/// Whether a new connection would leave enough descriptors for the control socket, so that `pause` always works.
pub fn has_spare_descriptors() -> bool {
    (0..SPARE / 2).map(|_| std::io::pipe()).collect::<std::io::Result<Vec<_>>>().is_ok()
}
