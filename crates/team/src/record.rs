//! What survives a restart. It is one setting in the database, so that it changes in one step.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use toolbooth_api::{Error, Result};
use toolbooth_catalogue::Catalogue;

use crate::signed::{Checked, Signed};

const SETTING: &str = "team";

/// This is a stored format: a new field needs a default.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The team that the user has joined. A managed one comes before it.
    pub joined: Option<Enrolment>,
    pub taken: Option<Taken>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Enrolment {
    pub source: String,
    /// Any of them may sign, so that a key can be replaced without a gap.
    pub keys: Vec<String>,
}

/// The last baseline that was put in force.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Taken {
    pub source: String,
    pub name: String,
    pub serial: u64,
    /// These two are in Base64.
    content: String,
    signature: String,
}

impl Record {
    /// Nothing if it is damaged.
    pub fn load(catalogue: &Catalogue) -> Option<Self> {
        catalogue.settings.text(SETTING).map_or(Some(Self::default()), |text| serde_json::from_str(&text).ok())
    }

    pub async fn save(&self, catalogue: &Catalogue) -> Result<()> {
        let text =
            (*self != Self::default()).then(|| serde_json::to_string(self)).transpose().map_err(Error::failed)?;
        catalogue.put_setting(SETTING, text).await
    }
}

impl Taken {
    pub fn new(source: &str, Checked { signed, team, .. }: &Checked) -> Self {
        let [content, signature] = [&signed.content, &signed.signature].map(|bytes| BASE64_STANDARD.encode(bytes));
        Self { source: source.into(), name: team.name.clone(), serial: team.serial, content, signature }
    }

    /// It must be checked again, like any other.
    pub fn signed(&self) -> Signed {
        let bytes = |text: &str| BASE64_STANDARD.decode(text).unwrap_or_default();
        Signed { content: bytes(&self.content), signature: bytes(&self.signature) }
    }
}
