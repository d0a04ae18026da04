//! Giving back memory that a long-lived process used once.

/// If more than this is resident, returns the allocator's free memory to the system, and unmaps the program's code and
/// constants. The few pages of those that are needed again come back from the file cache, which may drop the rest.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "only read-only segments are unmapped, and the file gives them back as they were")]
pub fn release_memory_above(bytes: usize) {
    unsafe extern "C" fn unmap(object: *mut libc::dl_phdr_info, _: usize, page: *mut libc::c_void) -> libc::c_int {
        let (object, page) = unsafe { (&*object, *page.cast::<usize>()) };
        for segment in unsafe { std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()) } {
            // Only whole pages, since a neighbour may be writable.
            let start = (object.dlpi_addr + segment.p_vaddr) as usize;
            let (start, end) = (start.next_multiple_of(page), (start + segment.p_filesz as usize) / page * page);
            if segment.p_type == libc::PT_LOAD && segment.p_flags & libc::PF_W == 0 && start < end {
                unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_DONTNEED) };
            }
        }
        // The program comes first. The libraries after it are in use by every other process anyway.
        1
    }
    let mut page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let sizes = std::fs::read_to_string("/proc/self/statm").unwrap_or_default();
    let resident = sizes.split(' ').nth(1).and_then(|pages| pages.parse::<usize>().ok());
    if resident.is_some_and(|pages| pages * page > bytes) {
        unsafe {
            libc::malloc_trim(0);
            libc::dl_iterate_phdr(Some(unmap), (&raw mut page).cast());
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn release_memory_above(_bytes: usize) {}
