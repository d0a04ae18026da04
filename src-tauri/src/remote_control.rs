//! Whoever drives or inspects a window can answer approvals, so only a debug build lets anyone.

const SWITCHES: [&str; 6] = [
    "TAURI_WEBVIEW_AUTOMATION",
    "WEBKIT_INSPECTOR_SERVER",
    "WEBKIT_INSPECTOR_HTTP_SERVER",
    // Windows' webview opens a debugging port, or runs another browser, for these.
    "WEBVIEW2_ADDITIONAL_BROWSER_ARGUMENTS",
    "WEBVIEW2_PIPE_FOR_SCRIPT_DEBUGGER",
    "WEBVIEW2_BROWSER_EXECUTABLE_FOLDER",
];

/// Must be called before there is a second thread.
#[expect(unsafe_code, reason = "Tauri and the webviews read these switches from the environment alone")]
pub fn forbid_unless(debug_build: bool) {
    if debug_build {
        return;
    }
    for name in SWITCHES {
        // SAFETY: no other thread uses the environment yet.
        unsafe { std::env::remove_var(name) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The environment is the whole process's, so the test runs itself again, alone, with the switches on.
    #[test]
    fn only_a_debug_build_keeps_the_switches() {
        const ALONE: &str = "REMOTE_CONTROL_TEST";
        let names = [
            "TAURI_WEBVIEW_AUTOMATION",
            "WEBKIT_INSPECTOR_SERVER",
            "WEBKIT_INSPECTOR_HTTP_SERVER",
            "WEBVIEW2_ADDITIONAL_BROWSER_ARGUMENTS",
        ];
        let on = || names.iter().filter(|name| std::env::var_os(name).is_some()).count();
        if std::env::var_os(ALONE).is_some() {
            forbid_unless(true);
            let debug = on();
            forbid_unless(false);
            return println!("debug keeps {debug}, release keeps {}", on());
        }
        let output = std::process::Command::new(std::env::current_exe().unwrap())
            .args(["only_a_debug_build_keeps_the_switches", "--nocapture", "--test-threads=1"])
            .envs(names.iter().chain([&ALONE]).map(|name| (name, "true")))
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("debug keeps 4, release keeps 0"), "{output:?}");
    }
}
