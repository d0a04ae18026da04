//! Membership of a team: its signed baseline, and the limits that its members share.

use crate::{Clause, methods, types};

methods! {
    "team.get": GetTeam => Option<Team>,
    "team.join": JoinTeam => Team,
    "team.sync": SyncTeam => Team,
    "team.leave": LeaveTeam => (),
    "team.set_password": SetTeamPassword => Team,
}

types! {
    /// Nothing unless this machine is in a team.
    pub struct GetTeam {}

    /// It takes the place of a team that was joined before. If it fails, nothing has changed.
    pub struct JoinTeam {
        /// The baseline's URL or absolute path. Its signature is at the same with `.minisig`.
        pub source: String,
        /// A minisign public key.
        pub key: String,
    }

    /// Looks for a newer baseline now.
    pub struct SyncTeam {}

    pub struct LeaveTeam {}

    pub struct SetTeamPassword {
        /// Of the team's Redis. An empty one removes it. If Redis refuses it, this fails, though it is stored.
        pub password: String,
    }

    pub struct Team {
        pub source: String,
        /// The file in which the system's administrator names the team. The user can then neither leave nor join.
        pub managed_by: Option<String>,
        /// Absent while there is no good copy. Every call is then refused.
        pub baseline: Option<Baseline>,
        /// When the source last had the baseline that is in force, since the gateway started.
        pub synced: Option<i64>,
        /// What is wrong with the baseline or its source, a few sentences each.
        pub problems: Vec<String>,
        pub redis: Option<TeamRedis>,
    }

    pub struct Baseline {
        pub name: String,
        pub serial: u64,
        pub expires: Option<i64>,
        /// It stops no call, and only marks the history.
        pub observing: bool,
        /// All that it says.
        pub rules: Vec<Clause>,
    }

    pub struct TeamRedis {
        pub address: String,
        pub has_password: bool,
        /// Why it could not be used, the last time that it was needed or tried.
        pub problem: Option<String>,
        /// Where its password is kept, if that is not the keychain.
        pub notice: Option<String>,
        /// How much of each shared limit is used, a sentence each. Only the methods of `team` ask Redis for it.
        pub usage: Vec<String>,
    }
}
