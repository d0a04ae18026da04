//! Lines that are typed at the terminal, without those that were typed ahead.

use std::time::Duration;

use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

/// As long as the app's buttons wait. It also covers keys that are on their way over SSH.
const GUARD: Duration = Duration::from_millis(500);

/// Whether a line that is half typed can be thrown away.
pub const CAN_DISCARD: bool = cfg!(unix);

pub struct Keyboard(UnboundedReceiver<String>);

impl Keyboard {
    pub fn open() -> Self {
        let (sender, lines) = unbounded_channel();
        std::thread::spawn(move || {
            let lines = std::io::BufRead::split(std::io::stdin().lock(), b'\n').map_while(Result::ok);
            lines.map(|line| String::from_utf8_lossy(&line).into_owned()).try_for_each(|line| sender.send(line))
        });
        Self(lines)
    }

    /// Nothing once the input has ended.
    pub async fn line(&mut self) -> Option<String> {
        self.0.recv().await
    }

    /// Throws away all that is typed until a moment after what has been printed is on the screen.
    pub async fn discard(&mut self) -> std::io::Result<()> {
        discard_unread()?;
        tokio::time::sleep(GUARD).await;
        discard_unread()?;
        while self.0.try_recv().is_ok() {}
        Ok(())
    }
}

#[cfg(unix)]
fn discard_unread() -> std::io::Result<()> {
    use rustix::termios::{QueueSelector, tcdrain, tcflush};
    tcdrain(std::io::stdout())?;
    Ok(tcflush(std::io::stdin(), QueueSelector::IFlush)?)
}

#[cfg(windows)]
fn discard_unread() -> std::io::Result<()> {
    Ok(())
}
