//! What a sandbox adds to a server's start and to a call, beside bubblewrap. All the servers are behind `connect`.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::gateway::Gateway;
use crate::route::Route;
use crate::stdio::Launched;

const SERVERS: [(&str, &str); 4] = [
    ("plain", "Not confined"),
    ("confined", "Toolbooth's sandbox"),
    ("wrapped", "bubblewrap, with the same files"),
    ("loose", "bubblewrap, with all of `/etc`"),
];
/// The same namespaces, with the system and one folder. It sets up no network, Landlock or seccomp.
const BUBBLEWRAP: &str = "bwrap --unshare-user --unshare-pid --unshare-net --unshare-ipc --die-with-parent \
    --ro-bind /usr /usr --ro-bind-try /bin /bin --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 \
    --proc /proc --dev /dev --tmpfs /tmp";
/// What Toolbooth's sandbox shows of Debian's `/etc`. Each is a mount, and mounts are most of a start.
const SETTINGS: &str = "/etc/ld.so.cache /etc/alternatives /etc/passwd /etc/group /etc/timezone /etc/mime.types \
    /etc/protocols /etc/services /etc/gitconfig /etc/fonts /etc/ssl/certs /etc/ssl/openssl.cnf /etc/ca-certificates";
const CALLS_A_START: usize = 50;

/// The servers take turns, and each is started this many times.
pub fn compare(gateway: &Gateway, starts: usize) -> Result<()> {
    let (echo, work) = (std::env::current_exe()?, gateway.folder().join("work"));
    std::fs::create_dir(&work)?;
    let (echo, work) = (&*echo.to_string_lossy(), &*work.to_string_lossy());
    let bubblewrap = |settings: &'static str| {
        let settings = settings.split_whitespace().flat_map(|path| ["--ro-bind-try", path, path]);
        BUBBLEWRAP.split_whitespace().chain(settings).chain(["--ro-bind", echo, echo, "--bind", work, work]).collect()
    };
    for (name, _) in SERVERS {
        let wrapper: Vec<_> = match name {
            "wrapped" => bubblewrap(SETTINGS),
            "loose" => bubblewrap("/etc"),
            _ => Vec::new(),
        };
        gateway.run(&[&["server", "add", name, "--"], &wrapper[..], &[echo, "--echo"]].concat())?;
        gateway.run(&["policy", "set", name, "policy.json"])?;
    }
    let sandbox =
        gateway.run(&["--json", "server", "sandbox", "confined", "--write", work, "--host", "api.invalid"])?;
    ensure!(serde_json::from_str::<Value>(&sandbox)?["state"] == "confined", "The server is not confined: {sandbox}");

    let mut times = SERVERS.map(|_| (Vec::new(), Vec::new()));
    for _ in 0..starts {
        for ((name, _), (opening, calls)) in SERVERS.iter().zip(&mut times) {
            let start = Instant::now();
            let mut connection = Launched::open(gateway.command(&["connect", name, "--client", "bench"]))?;
            opening.push(start.elapsed());
            for _ in 0..CALLS_A_START {
                calls.push(connection.round_trip("echo")?);
            }
        }
    }
    let median = |mut times: Vec<std::time::Duration>| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1000.0
    };
    let medians = times.map(|(opening, calls)| (median(opening), median(calls)));
    println!("| Median of {starts} starts | To the list of tools | Added | A call's round trip |\n|---|---|---|---|");
    for ((_, label), (opening, call)) in SERVERS.iter().zip(medians) {
        println!("| {label} | {opening:.1} ms | {:.1} ms | {call:.3} ms |", opening - medians[0].0);
    }
    Ok(())
}
