//! The rules of other servers that a server's first rules must be no looser than.

use serde::{Deserialize, Serialize};
use toolbooth_core::visible;
use toolbooth_risk::Preset;

const NAMES_SHOWN: usize = 3;
const DENY_ALL: &str = r#"// These rules could not be joined in one file, so every call is denied until you set others.
{ "version": "1", "default": "deny", "resources": "deny", "prompts": "deny", "sampling": "deny" }
"#;

/// Rules to be no looser than. This is a stored format.
#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Inherited {
    /// Whose they are, each in words.
    pub(crate) from: Vec<String>,
    /// Policies' texts.
    pub(crate) policies: Vec<String>,
    /// The presets of servers whose rules had yet to be made.
    pub presets: Vec<Preset>,
    pub disabled: bool,
    /// The profile of the first of them that had a sandbox.
    pub sandbox: Option<String>,
}

impl Inherited {
    pub(crate) fn add(&mut self, from: String, other: Self, own_preset: Preset) {
        let presets: Vec<_> = other.presets.into_iter().filter(|preset| *preset != own_preset).collect();
        if other.policies.is_empty() && presets.is_empty() && !other.disabled && other.sandbox.is_none() {
            return;
        }
        self.disabled |= other.disabled;
        self.sandbox = self.sandbox.take().or(other.sandbox);
        add_new(&mut self.from, [from]);
        add_new(&mut self.policies, other.policies);
        add_new(&mut self.presets, presets);
    }

    /// What to tell the user, if anything was taken over.
    pub fn origin(&self) -> Option<String> {
        let others = if self.from.len() > NAMES_SHOWN { ", and others" } else { "" };
        let names = self.from.iter().take(NAMES_SHOWN).map(|name| visible(name).to_string());
        let names = names.reduce(|names, name| format!("{names}, and {name}"))?;
        let disabled = if self.disabled { " It starts disabled for the same reason." } else { "" };
        let confined = if self.sandbox.is_some() { " It starts with the same sandbox." } else { "" };
        Some(format!(
            "Its first rules are the stricter of the preset's and those of {names}{others}.{disabled}{confined}"
        ))
    }

    /// The stricter of the preset's rules, those of `presets`, and these policies. It may take a while.
    pub fn applied_to(&self, preset: String, presets: &[String]) -> String {
        let Some(origin) = self.origin() else { return preset };
        let read = |text: &String| toolbooth_policy::parse(text.as_bytes()).ok();
        let joined = read(&preset).and_then(|preset| {
            let mut others = presets.iter().chain(&self.policies);
            others.try_fold(preset, |joined, other| toolbooth_policy::stricter(&joined, &read(other)?))
        });
        let comment = origin.replace(['\n', '\r'], " ");
        format!("// {comment}\n{}", joined.map_or(DENY_ALL.into(), |joined| joined.text))
    }
}

pub fn add_new<T: PartialEq>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) {
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}
