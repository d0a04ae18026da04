//! Remembers the main window's size and place. A file that is lost or broken only costs that memory.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tauri::{AppHandle, WebviewWindow};

const FILE: &str = "window.json";

/// In logical pixels.
#[derive(Serialize, Deserialize)]
pub struct Placement {
    pub size: (u16, u16),
    corner: Option<(i16, i16)>,
    pub maximized: bool,
}

impl Placement {
    pub fn load(folder: &Path) -> Self {
        let saved = std::fs::read(folder.join(FILE)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        saved.unwrap_or(Self { size: (1120, 720), corner: None, maximized: false })
    }

    /// Nothing if the title bar would be on a monitor that has since been unplugged.
    pub fn corner(&self, app: &AppHandle) -> Option<(f64, f64)> {
        let (x, y) = self.corner.map(|(x, y)| (f64::from(x), f64::from(y)))?;
        let shows = |monitor: &tauri::Monitor| {
            let scale = monitor.scale_factor();
            let (origin, size) = (monitor.position().to_logical::<f64>(scale), monitor.size().to_logical::<f64>(scale));
            (0.0..size.width).contains(&(x + 100.0 - origin.x)) && (0.0..size.height).contains(&(y + 20.0 - origin.y))
        };
        app.available_monitors().ok()?.iter().any(shows).then_some((x, y))
    }
}

pub fn save(window: &WebviewWindow, folder: &Path) -> Option<()> {
    if window.is_minimized().unwrap_or(true) {
        return None;
    }
    let mut placement = Placement { maximized: window.is_maximized().ok()?, ..Placement::load(folder) };
    if !placement.maximized {
        let scale = window.scale_factor().ok()?;
        placement.size = window.inner_size().ok()?.to_logical::<u16>(scale).into();
        placement.corner = window.outer_position().ok().map(|corner| corner.to_logical::<i16>(scale).into());
    }
    std::fs::write(folder.join(FILE), serde_json::to_vec(&placement).ok()?).ok()
}
