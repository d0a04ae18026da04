//! The effects that a careful developer wants to be asked about.

use serde::{Deserialize, Serialize};

/// The gravest first, which is the order of a reading's findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ts_rs::TS)]
#[serde(rename_all = "snake_case")]
pub enum Hazard {
    WipeData,
    LoseWork,
    SecretFile,
    RewriteRemote,
    Infrastructure,
    Publish,
    StartupFile,
    System,
    ChangeData,
    OutsideProject,
    Opaque,
}

impl Hazard {
    pub const ALL: [Self; 11] = [
        Self::WipeData,
        Self::LoseWork,
        Self::SecretFile,
        Self::RewriteRemote,
        Self::Infrastructure,
        Self::Publish,
        Self::StartupFile,
        Self::System,
        Self::ChangeData,
        Self::OutsideProject,
        Self::Opaque,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|hazard| hazard.name() == name)
    }

    /// As a policy writes it.
    pub fn name(self) -> &'static str {
        self.row()[0]
    }

    /// In the user's words.
    pub fn title(self) -> &'static str {
        self.row()[1]
    }

    /// A shell line that has this hazard.
    pub fn example(self) -> &'static str {
        self.row()[2]
    }

    /// Goes before its target in the words for a remembered answer: "discarding work".
    pub fn doing(self) -> &'static str {
        self.row()[3]
    }

    fn row(self) -> [&'static str; 4] {
        match self {
            Self::WipeData => ["wipe_data", "Wiping data", "psql -c 'DROP TABLE orders'", "wiping data"],
            Self::LoseWork => ["lose_work", "Losing your work", "git reset --hard", "discarding work"],
            Self::SecretFile => ["secret_file", "Passwords and keys", "cat ~/.aws/credentials", "using credentials"],
            Self::RewriteRemote => ["rewrite_remote", "Rewriting shared history", "git push --force", "force-pushing"],
            Self::Infrastructure => ["infrastructure", "Clouds and clusters", "terraform destroy", "changing services"],
            Self::Publish => ["publish", "Publishing and deploying", "npm publish", "publishing"],
            Self::StartupFile => {
                ["startup_file", "Files that start programs", "echo 'nvm use 22' >> ~/.zshrc", "changing what starts"]
            }
            Self::System => ["system", "Changing this computer", "sudo systemctl stop ssh", "changing the system"],
            Self::ChangeData => {
                ["change_data", "Changing a database", "psql -c 'DELETE FROM orders WHERE id = 7'", "changing data"]
            }
            Self::OutsideProject => {
                ["outside_project", "Changes outside the project", "cp notes.md ~/Documents", "making changes"]
            }
            Self::Opaque => {
                ["opaque", "Commands that cannot be read", "eval \"$NEXT_STEP\"", "running unread commands"]
            }
        }
    }
}
