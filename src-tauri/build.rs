use tauri_build::{AppManifest, Attributes};

fn main() {
    // The screens are embedded in the binary.
    println!("cargo::rerun-if-changed=../ui/dist");
    if !std::path::Path::new("../ui/dist/index.html").exists() {
        println!("cargo::error=The screens are not built. Run `npm ci && npm run build` in ui/ first.");
        return;
    }
    // Listing the commands makes each need a permission in capabilities/.
    let manifest = AppManifest::new().commands(&[
        "call",
        "watch",
        "start_gateway",
        "quit",
        "pick_file",
        "pick_folder",
        "pick_save_file",
        "save_text",
        "open_url",
        "starts_at_login",
        "start_at_login",
        "start_demo",
        "leave_demo",
        "uninstall",
    ]);
    if let Err(error) = tauri_build::try_build(Attributes::new().app_manifest(manifest)) {
        println!("cargo::error={error:#}");
    }
}
