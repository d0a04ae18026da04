//! The gateway's hold on its state folder: the lock that keeps a second gateway out, and the two sockets.
//!
//! Cleaners and users delete such files. A gateway that nobody can reach cannot be paused, so it makes them again, and
//! ends if it cannot.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::time::{Interval, MissedTickBehavior, interval, sleep, timeout};
use toolbooth_api::{Home, start};
use toolbooth_os::{FileId, Listener, Stream};

const LOOK_EVERY: Duration = Duration::from_millis(500);
/// Longer than a gateway takes to stop.
const PATIENCE: Duration = Duration::from_secs(12);

/// Proof that no other gateway runs in the state folder.
pub struct Claim {
    home: Home,
    folder: Option<FileId>,
    lock_file: Option<FileId>,
    _lock: File,
    /// Holds even while the lock's file is missing. Not every system can lock a folder.
    _folder_lock: Option<File>,
}

impl Claim {
    pub async fn take(home: &Home) -> Result<Self> {
        let locks = async {
            let lock = start::lock(&home.gateway_lock()).await?;
            io::Result::Ok((lock, start::lock_folder(home.path()).await))
        };
        // One that does not answer is on its way out, or about to open its sockets again.
        let answers = async {
            while start::dial(&home.control_socket()).await.is_err() {
                sleep(LOOK_EVERY / 5).await;
            }
        };
        let locked = tokio::select! {
            biased;
            () = answers => None,
            locked = timeout(PATIENCE, locks) => locked.ok(),
        };
        let Some(locked) = locked else {
            bail!("A gateway already runs in {}. Run `toolbooth stop` first.", home.path().display())
        };
        let (lock, folder_lock) =
            locked.with_context(|| format!("{} cannot be locked", home.gateway_lock().display()))?;
        Ok(Self {
            home: home.clone(),
            folder: FileId::at(home.path()),
            lock_file: FileId::at(&home.gateway_lock()),
            _lock: lock,
            _folder_lock: folder_lock,
        })
    }

    /// Fails if the folder is no longer this gateway's.
    fn renew(&mut self) -> Result<()> {
        ensure!(FileId::at(self.home.path()) == self.folder, "its state folder was deleted or moved");
        let path = self.home.gateway_lock();
        if FileId::at(&path) != self.lock_file {
            let lock = File::options().create(true).append(true).open(&path)?;
            // Whoever has the new file waits for the folder's lock, and lets go once this gateway answers.
            match lock.try_lock() {
                Ok(()) => (self._lock, self.lock_file) = (lock, FileId::at(&path)),
                Err(_) => ensure!(self._folder_lock.is_some(), "another gateway has taken its state folder"),
            }
        }
        Ok(())
    }
}

pub enum Peer {
    Control(Stream),
    Connector(Stream),
}

pub struct Sockets<'a> {
    claim: &'a mut Claim,
    control: Listener,
    connectors: Listener,
    looks: Interval,
}

impl<'a> Sockets<'a> {
    pub fn open(claim: &'a mut Claim) -> Result<Self> {
        let control = listen(&claim.home.control_socket())?;
        let connectors = listen(&claim.home.connector_socket())?;
        let mut looks = interval(LOOK_EVERY);
        looks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self { claim, control, connectors, looks })
    }

    /// The next connection. It fails when the gateway can no longer be reached.
    pub async fn accept(&mut self) -> Result<Peer> {
        loop {
            let accepted = tokio::select! {
                stream = self.control.accept() => stream.map(Peer::Control),
                stream = self.connectors.accept() => stream.map(Peer::Connector),
                _ = self.looks.tick() => {
                    self.restore()?;
                    continue;
                }
            };
            match accepted {
                Ok(peer) => return Ok(peer),
                Err(error) => {
                    tracing::warn!("A connection could not be accepted: {error}.");
                    sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }

    fn restore(&mut self) -> Result<()> {
        self.claim.renew()?;
        let home = &self.claim.home;
        // The control socket comes last, since whoever sees it answer goes on to use either.
        let sockets: [(_, fn(&Home) -> _); 2] =
            [(&mut self.connectors, Home::connector_socket), (&mut self.control, Home::control_socket)];
        for (listener, path) in sockets {
            if !listener.is_reachable() {
                home.prepare()?;
                *listener = listen(&path(home))?;
                tracing::warn!("{} was deleted, and is open again.", path(home).display());
            }
        }
        Ok(())
    }
}

fn listen(socket: &Path) -> Result<Listener> {
    Listener::bind(socket).with_context(|| format!("{} cannot be opened", socket.display()))
}
