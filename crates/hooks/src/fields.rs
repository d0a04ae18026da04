//! An event's members, under whichever names its client gives them.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;
use toolbooth_core::json;

/// Each value is JSON text.
#[derive(Default)]
pub struct Fields<'a> {
    members: Vec<(String, &'a str)>,
    /// If not, these are the members before the fault. The last may have only its name.
    pub is_whole: bool,
}

impl<'a> Fields<'a> {
    pub fn of(text: &'a str) -> Self {
        let (mut fields, mut reader) = (Self::default(), serde_json::Deserializer::from_str(text));
        fields.is_whole = (&mut reader).deserialize_map(&mut fields).is_ok() && reader.end().is_ok();
        fields
    }

    /// The first of these names, with spaces between, that has a value.
    pub fn get(&self, names: &str) -> Option<&'a str> {
        let named = |name| self.members.iter().rfind(|(key, _)| key == name).map(|(_, value)| *value);
        names.split(' ').filter_map(named).find(|value| *value != "null")
    }

    pub fn has(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.members.iter().any(|(key, _)| key == name))
    }

    /// Empty text counts as absent.
    pub fn text(&self, names: &str) -> Option<String> {
        names
            .split(' ')
            .find_map(|name| json::string(self.get(name)?).filter(|text| !text.is_empty()))
            .map(Cow::into_owned)
    }

    pub fn is(&self, names: &str, value: &str) -> bool {
        self.get(names) == Some(value)
    }

    /// Empty if there is no such object.
    pub fn object(&self, names: &str) -> Self {
        self.get(names).map(Self::of).unwrap_or_default()
    }

    pub fn members(&self) -> impl Iterator<Item = (&str, &'a str)> {
        self.members.iter().map(|(key, value)| (key.as_str(), *value))
    }
}

impl<'a> Visitor<'a> for &mut Fields<'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(key) = map.next_key()? {
            let value = map.next_value::<&RawValue>();
            self.members.push((key, value.as_ref().map_or("null", |value| value.get())));
            value?;
        }
        Ok(())
    }
}
