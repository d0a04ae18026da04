//! Tools' definitions, as a server lists them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;
use toolbooth_core::json::{self, Object};
use toolbooth_core::{aside, lock};
use toolbooth_policy::ArgumentSchema;
use toolbooth_risk::secrets::unescape_json;
use toolbooth_risk::{Assessment, classify, fingerprint, unordered_fingerprint};

pub const MAX_TOOLS: usize = 20_000;
pub const MAX_BYTES: usize = 32 << 20;

pub struct Tool {
    pub name: String,
    /// As JSON text, which is smaller than its parsed form.
    pub definition: String,
    schema: OnceLock<Option<Arc<ArgumentSchema>>>,
    fingerprint: OnceLock<Arc<str>>,
    unordered: OnceLock<String>,
    classified: OnceLock<Arc<Assessment>>,
    effects: OnceLock<Arc<toolbooth_effects::Tool>>,
}

impl Tool {
    pub fn new(name: String, definition: String) -> Arc<Self> {
        Self {
            name,
            definition,
            schema: OnceLock::new(),
            fingerprint: OnceLock::new(),
            unordered: OnceLock::new(),
            classified: OnceLock::new(),
            effects: OnceLock::new(),
        }
        .into()
    }

    /// For a definition that is kept only redacted, under the fingerprint of the real one.
    pub fn with_fingerprint(name: String, definition: String, fingerprint: String) -> Arc<Self> {
        let tool = Self::new(name, definition);
        tool.fingerprint.get_or_init(|| fingerprint.into());
        tool
    }

    /// For a tool that no server defines, whose risk is known and whose passes hold whatever its wording.
    pub fn assessed(name: String, definition: String, fingerprint: &str, assessment: Assessment) -> Arc<Self> {
        let tool = Self::with_fingerprint(name, definition, fingerprint.into());
        tool.classified.get_or_init(|| assessment.into());
        tool
    }

    /// Null if the text holds what a value cannot, such as half of a surrogate pair.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.definition).unwrap_or_default()
    }

    /// As `value`, but a definition that cannot be read still shows its text and differs from other such.
    pub fn reviewable(&self) -> Value {
        serde_json::from_str(&self.definition)
            .unwrap_or_else(|_| serde_json::json!({"name": self.name, "unreadable": self.definition}))
    }

    /// As `reviewable`, but with the escapes of an unreadable definition undone, as a lenient client would.
    pub fn scannable(&self) -> Value {
        serde_json::from_str(&self.definition)
            .unwrap_or_else(|_| serde_json::json!({"name": self.name, "unreadable": unescape_json(&self.definition)}))
    }

    pub fn fingerprint(&self) -> &str {
        self.fingerprint_shared()
    }

    pub fn fingerprint_shared(&self) -> &Arc<str> {
        self.fingerprint.get_or_init(|| fingerprint(&self.reviewable()).into())
    }

    /// The same for definitions that differ only in the order of `required` and the like.
    pub fn unordered_fingerprint(&self) -> &str {
        if let Some(known) = self.unordered.get() {
            return known;
        }
        let found = aside(self.definition.len(), || unordered_fingerprint(&self.reviewable()));
        self.unordered.get_or_init(|| found)
    }

    /// The classifier's own answer. `Catalogue::assessment` applies the user's.
    pub fn classified(&self) -> &Arc<Assessment> {
        self.classified.get_or_init(|| classify(&self.reviewable()).into())
    }

    /// What its definition says of how to read a call's effects.
    pub fn effects(&self) -> &Arc<toolbooth_effects::Tool> {
        self.effects.get_or_init(|| toolbooth_effects::Tool::new(&self.name, &self.value()).into())
    }

    pub fn is_classified(&self) -> bool {
        self.classified.get().is_some()
    }

    pub fn description(&self) -> String {
        Object::parse(&self.definition).and_then(|tool| tool.string("description")).unwrap_or_default().into()
    }

    /// Nothing if the tool has no schema that we can use, which is the server's fault and not the call's.
    pub fn schema(&self) -> Option<&Arc<ArgumentSchema>> {
        self.schema
            .get_or_init(|| ArgumentSchema::compile(self.value().get("inputSchema")?).ok().map(Arc::new))
            .as_ref()
    }
}

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        // Another order leaves the length as it was, so most changes are told without parsing.
        self.definition == other.definition
            || self.definition.len() == other.definition.len()
                && self.unordered_fingerprint() == other.unordered_fingerprint()
    }
}

/// In the server's order.
#[derive(Default, Clone, PartialEq)]
pub struct Tools {
    list: Vec<Arc<Tool>>,
    places: HashMap<String, usize>,
    bytes: usize,
}

impl Tools {
    /// Adds a JSON list of definitions, sharing those that `known` already has. Returns the page's tools.
    pub fn add_page(&mut self, page: &str, known: &Self) -> Vec<Arc<Tool>> {
        let read = |definition: &str| {
            let name = Object::parse(definition)?.string("name")?;
            let listed = Tool::new(name.into(), definition.into());
            // One that is only reordered keeps the fingerprint that its passes name.
            Some(known.get(&listed.name).filter(|&tool| *tool == listed).cloned().unwrap_or(listed))
        };
        let page: Vec<_> = json::items(page).into_iter().flatten().filter_map(read).collect();
        for tool in &page {
            self.bytes += tool.definition.len();
            match self.places.get(&tool.name) {
                _ if self.list.len() >= MAX_TOOLS || self.bytes > MAX_BYTES => {}
                Some(&place) => self.list[place] = tool.clone(),
                None => {
                    self.places.insert(tool.name.clone(), self.list.len());
                    self.list.push(tool.clone());
                }
            }
        }
        page
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Tool>> {
        self.list.get(*self.places.get(name)?)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Arc<Tool>> {
        self.list.iter()
    }

    pub fn to_json(&self) -> String {
        format!("[{}]", self.iter().map(|tool| tool.definition.as_str()).collect::<Vec<_>>().join(","))
    }
}

impl FromIterator<Arc<Tool>> for Tools {
    fn from_iter<I: IntoIterator<Item = Arc<Tool>>>(tools: I) -> Self {
        let list = Vec::from_iter(tools);
        let places = list.iter().enumerate().map(|(place, tool)| (tool.name.clone(), place)).collect();
        Self { places, bytes: size(&list), list }
    }
}

/// What one running process of a server has listed, which may differ from another's.
#[derive(Default)]
pub struct Listing(Mutex<Arc<Tools>>);

impl Listing {
    pub fn tools(&self) -> Arc<Tools> {
        lock(&self.0).clone()
    }

    /// As [`Tools::add_page`]. The `first` page starts the list afresh.
    pub fn add_page(&self, first: bool, page: &str, known: &Tools) -> Vec<Arc<Tool>> {
        let mut tools = lock(&self.0);
        if first {
            *tools = Arc::default();
        }
        Arc::make_mut(&mut tools).add_page(page, known)
    }
}

/// In bytes.
pub fn size<'a>(tools: impl IntoIterator<Item = &'a Arc<Tool>>) -> usize {
    tools.into_iter().map(|tool| tool.definition.len()).sum()
}
