//! The ready-made policies of the `policies` folder, by name.

#[derive(Clone, Copy, Debug)]
pub struct Ready {
    pub name: &'static str,
    pub summary: &'static str,
    pub text: &'static str,
}

macro_rules! ready {
    ($($name:literal: $summary:literal,)*) => {
        &[$(Ready { name: $name, summary: $summary, text: include_str!(concat!("../../../policies/", $name, ".jsonc")) },)*]
    };
}

pub const READY: &[Ready] = ready! {
    "loops": "The demo's five loop tools at ten calls a minute; everything else is denied",
    "project-files": "Files stay inside the project and away from secrets",
    "git": "Git in the project, without rewriting history",
    "github": "GitHub reads run, writes are limited, and merges ask",
    "read-only-sql": "Only SQL that reads",
    "shell": "Listed shell commands run; any other asks",
    "fetch": "Listed hosts are fetched; any other asks",
    "payments": "Stripe with a daily cap on refunds; large ones ask",
};
