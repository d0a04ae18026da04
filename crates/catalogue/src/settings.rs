//! What `toolbooth config` sets, and the few other values that must survive a restart.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use toolbooth_api::{Error, Result, Setting, SettingValue};
use toolbooth_core::lock;
use toolbooth_risk::Preset;

pub struct Number {
    pub key: &'static str,
    default: u64,
    range: RangeInclusive<u64>,
    description: &'static str,
}

pub const HOLD: Number = Number {
    key: "approval.hold",
    default: 50,
    range: 1..=86_400,
    description: "Seconds that a call waits for your answer. Until you set it, each known client's timeout decides",
};
pub const START: Number = Number {
    key: "server.start",
    default: 60,
    range: 1..=500,
    description: "Seconds that a server has to list its tools when it is added",
};
pub const PAYLOAD: Number = Number {
    key: "history.payload",
    default: 16 << 10,
    range: 256..=250_000,
    description: "Bytes kept of each call's arguments, and of its result",
};

pub const DAYS: Number =
    Number { key: "history.days", default: 90, range: 1..=36_500, description: "Days that a call is kept" };
pub const MEGABYTES: Number = Number {
    key: "history.megabytes",
    default: 1024,
    range: 1..=1_000_000,
    description: "MiB that the history may take on disk",
};

pub const IDLE: Number = Number {
    key: "proxy.idle",
    default: 1800,
    range: 1..=604_800,
    description: "Seconds that an unused session on the proxy URL keeps its server running",
};

pub const UNDO_DAYS: Number =
    Number { key: "undo.days", default: 7, range: 1..=3650, description: "Days for which a call can be undone" };
pub const UNDO_MEGABYTES: Number = Number {
    key: "undo.megabytes",
    default: 2048,
    range: 0..=10_000_000,
    description: "MiB that the files saved for undo may take on disk. 0 turns undo off, and deletes them",
};
pub const UNDO_FILE: Number = Number {
    key: "undo.file_megabytes",
    default: 32,
    range: 1..=100_000,
    description: "MiB of the largest file that is saved for undo",
};
pub const UNDO_FREE: Number = Number {
    key: "undo.free_megabytes",
    default: 1024,
    range: 0..=1_000_000_000,
    description: "MiB of the disk that saving for undo leaves free",
};
pub const UNDO_WAIT: Number = Number {
    key: "undo.wait",
    default: 10,
    range: 1..=25,
    description: "Seconds that a call waits for its files to be saved. It then runs, and cannot be undone",
};

const NUMBERS: [&Number; 11] = [
    &HOLD,
    &START,
    &PAYLOAD,
    &DAYS,
    &MEGABYTES,
    &IDLE,
    &UNDO_DAYS,
    &UNDO_MEGABYTES,
    &UNDO_FILE,
    &UNDO_FREE,
    &UNDO_WAIT,
];

const PRESET: &str = "preset";

/// The collector's URL, without its secrets.
pub const OTLP_ENDPOINT: &str = "otlp.endpoint";
/// The names of the headers that it is sent, with commas between. Their values are secrets.
pub const OTLP_HEADERS: &str = "otlp.headers";
pub const OTLP_ARGUMENTS: &str = "otlp.arguments";

/// Each with its default and its description.
const WORDS: [(&str, &str, &str); 3] = [
    (OTLP_ENDPOINT, "", "The OpenTelemetry collector that the history is sent to, such as http://localhost:4318"),
    (OTLP_HEADERS, "", "Headers for the collector, as 'Name: value', one a line. Their values are kept as secrets"),
    (OTLP_ARGUMENTS, "off", "Whether the collector also gets arguments, results and reasons: on or off"),
];

/// Present while every call is refused.
pub const PAUSED: &str = "paused";

/// Present while the lock is on: the path of the app's program.
pub const LOCK: &str = "lock";

pub struct Settings(Mutex<HashMap<String, String>>);

impl Settings {
    pub fn new(stored: Vec<(String, String)>) -> Self {
        Self(Mutex::new(stored.into_iter().collect()))
    }

    pub fn text(&self, key: &str) -> Option<String> {
        lock(&self.0).get(key).cloned()
    }

    /// Nothing unless the user has set it.
    pub fn chosen(&self, setting: &Number) -> Option<u64> {
        lock(&self.0).get(setting.key)?.parse().ok()
    }

    pub fn get(&self, setting: &Number) -> u64 {
        self.chosen(setting).unwrap_or(setting.default)
    }

    pub fn preset(&self) -> Preset {
        self.text(PRESET).and_then(|name| name.parse().ok()).unwrap_or_default()
    }

    pub fn is_paused(&self) -> bool {
        lock(&self.0).contains_key(PAUSED)
    }

    pub fn is_locked(&self) -> bool {
        lock(&self.0).contains_key(LOCK)
    }

    /// No value removes the setting.
    pub(crate) fn set(&self, key: &str, value: Option<String>) {
        match value {
            Some(value) => lock(&self.0).insert(key.into(), value),
            None => lock(&self.0).remove(key),
        };
    }

    pub fn list(&self) -> Vec<Setting> {
        let describe = |setting: &Number| Setting {
            key: setting.key.into(),
            value: SettingValue::Number(self.get(setting)),
            default: SettingValue::Number(setting.default),
            chosen: self.chosen(setting).is_some(),
            automatic: (setting.key == HOLD.key).then(|| "each client's own".into()),
            description: setting.description.into(),
        };
        let preset = Setting {
            key: PRESET.into(),
            value: SettingValue::Word(word(self.preset())),
            default: SettingValue::Word(word(Preset::default())),
            chosen: self.text(PRESET).is_some(),
            automatic: None,
            description: "The policy that a new server starts on: balanced, strict or observe".into(),
        };
        let words = WORDS.map(|(key, default, description)| Setting {
            key: key.into(),
            value: SettingValue::Word(self.text(key).unwrap_or(default.into())),
            default: SettingValue::Word(default.into()),
            chosen: self.text(key).is_some(),
            automatic: None,
            description: description.into(),
        });
        [preset].into_iter().chain(NUMBERS.map(describe)).chain(words).collect()
    }
}

fn word(preset: Preset) -> String {
    preset.to_string().to_lowercase()
}

/// The value as it is stored, if the user may set it.
pub fn validate(key: &str, value: Option<&str>) -> Result<Option<String>> {
    if key == PRESET {
        return value.map(|name| name.trim().parse().map(word).map_err(Error::invalid)).transpose();
    }
    if WORDS.iter().any(|(own, ..)| *own == key) {
        return value.map(|value| check_word(key, value.trim())).transpose();
    }
    let Some(Number { range, .. }) = NUMBERS.iter().find(|setting| setting.key == key) else {
        let keys = [&NUMBERS.map(|setting| setting.key)[..], &WORDS.map(|(key, ..)| key)].concat().join(", ");
        return Err(Error::not_found(format!("There is no setting `{key}`. The settings are {PRESET}, {keys}.")));
    };
    let check = |value: &str| {
        let number = whole_number(value).filter(|number| range.contains(number));
        let (least, most) = (range.start(), range.end());
        let wrong =
            || Error::invalid(format!("`{value}` is no value for {key}. Give a whole number from {least} to {most}."));
        number.map(|number: u64| number.to_string()).ok_or_else(wrong)
    };
    value.map(check).transpose()
}

/// No error repeats a URL or a header, which may be secret.
fn check_word(key: &str, value: &str) -> Result<String> {
    let (checked, fix) = match key {
        OTLP_ENDPOINT => {
            let is_url = value.len() <= 2048 && toolbooth_auth::validate(value, &Default::default()).is_ok();
            let shown = || toolbooth_clients::without_secrets(&[value.into()]).concat();
            (is_url.then(shown), "Give the collector's URL for OTLP over HTTP, such as http://localhost:4318")
        }
        OTLP_HEADERS => {
            let names = value.split(',').map(|name| (name.into(), String::new())).collect();
            let are_names = toolbooth_auth::validate("http://localhost", &names).is_ok();
            (are_names.then(|| value.into()), "Give the headers' names, with commas between")
        }
        _ => match value.to_lowercase().as_str() {
            "on" | "true" | "yes" | "1" => (Some("on".into()), ""),
            "off" | "false" | "no" | "0" => (Some("off".into()), ""),
            _ => (None, "Write on or off"),
        },
    };
    checked.ok_or_else(|| Error::invalid(format!("That is no value for {key}. {fix}.")))
}

/// Also as people write it, with commas or spaces between groups of three digits.
fn whole_number(text: &str) -> Option<u64> {
    let groups: Vec<_> = text.trim().split([',', '_', ' ', '\u{a0}', '\u{202f}']).collect();
    groups.iter().skip(1).all(|group| group.len() == 3).then(|| groups.concat().parse().ok())?
}
