//! Ending the process without its C libraries' destructors.
//!
//! Tauri keeps a thread of its own on the X11 display and never stops it. Xlib's destructor frees the locks that this
//! thread takes, so an exit could end in a crash, most often that of a second launch.

use std::ffi::{c_int, c_void};

#[expect(unsafe_code, reason = "Tauri and its plugins call `exit` themselves, so only a handler can cut it short")]
pub fn skip_destructors() {
    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        safe fn _exit(status: c_int) -> !;
    }
    extern "C" fn end(status: c_int, _: *mut c_void) {
        _exit(status)
    }
    // SAFETY: the handler lasts as long as the process, and ignores its argument.
    unsafe { on_exit(end, std::ptr::null_mut()) };
}
