//! The `schema` guard: a call's arguments against the tool's own input schema. It refuses only
//! what the schema surely forbids, so whatever cannot be checked here is left to the server.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::{Map, Value, json};

use crate::call::{Call, Raw};
use crate::diagnostic::{clip, quoted, visible};

/// How many subschemas a value may be checked against, with every reference followed once.
const MAX_SUBSCHEMAS: usize = 50_000;
/// A pattern is compiled, and so weighs as much as this many subschemas.
const PATTERN_COST: usize = 100;
const MAX_PATTERN_BYTES: usize = 1 << 20;
const MAX_DEPTH: usize = 128;
const MAX_COMPLAINTS: usize = 3;
/// Beyond this size of arguments only the first complaint is looked for, since each costs memory.
const MAX_BYTES_FOR_MANY: usize = 16 * 1024;
/// Beyond this size none is, since a complaint holds copies of the value.
const MAX_BYTES_FOR_ONE: usize = 256 * 1024;

/// Keywords whose value is a schema or a list of schemas.
const HOLD_SCHEMAS: &[&str] = &[
    "items",
    "prefixItems",
    "additionalItems",
    "additionalProperties",
    "propertyNames",
    "contains",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "unevaluatedItems",
    "unevaluatedProperties",
];
/// Keywords whose value maps names to schemas.
const NAME_SCHEMAS: &[&str] = &["properties", "patternProperties", "dependentSchemas", "dependencies"];
/// Keywords that check a value without another schema.
const ASSERTIONS: &[&str] = &[
    "type",
    "enum",
    "const",
    "required",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    "minContains",
    "maxContains",
    "dependentRequired",
];

pub struct ArgumentSchema(Validator);

impl std::fmt::Debug for ArgumentSchema {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("ArgumentSchema")
    }
}

impl ArgumentSchema {
    pub fn compile(schema: &Value) -> Result<ArgumentSchema, String> {
        let mut inliner = Inliner { root: schema, following: Vec::new(), budget: MAX_SUBSCHEMAS, loosened: 0 };
        let plain = inliner.schema(schema, 0).ok_or("the schema is too large or too deeply nested to check")?;
        let validator = with_stack(|| build(&plain).map_err(|error| clip(&visible(&error.to_string()), 200)));
        validator.map(ArgumentSchema).map_err(|why| format!("the schema is invalid: {why}"))
    }

    /// What is wrong with the arguments, without quoting any value.
    pub fn check(&self, call: &Call) -> Option<String> {
        if Raw(call.arguments).has_too_many_values() {
            let cause = "they hold more than 250,000 values. Send fewer at once";
            return Some(format!("The arguments cannot be checked against the tool's input schema: {cause}."));
        }
        let arguments: Value = match serde_json::from_str(call.arguments) {
            Ok(arguments) => arguments,
            Err(error) => {
                return Some(format!("The arguments cannot be checked against the tool's input schema: {error}."));
            }
        };
        if call.arguments.len() > MAX_BYTES_FOR_ONE {
            let fits = with_stack(|| self.0.is_valid(&arguments));
            return (!fits).then(|| "The arguments do not fit the tool's input schema.".into());
        }
        let complaints: Vec<String> = with_stack(|| match self.0.validate(&arguments) {
            Ok(()) => Vec::new(),
            Err(first) if call.arguments.len() > MAX_BYTES_FOR_MANY => vec![complaint(&first)],
            Err(_) => self.0.iter_errors(&arguments).take(MAX_COMPLAINTS).map(|error| complaint(&error)).collect(),
        });
        let list = Some(complaints.join("; ")).filter(|list| !list.is_empty())?;
        Some(format!("The arguments do not fit the tool's input schema: {}.", visible(&list)))
    }
}

fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, work)
}

fn build(schema: &Value) -> Result<Validator, ValidationError<'static>> {
    let options = jsonschema::options().offline().with_draft(Draft::Draft202012);
    options.with_pattern_options(PatternOptions::regex().size_limit(MAX_PATTERN_BYTES)).build(schema)
}

fn complaint(error: &ValidationError) -> String {
    let path =
        error.instance_path().as_str().trim_start_matches('/').replace('/', ".").replace("~1", "/").replace("~0", "~");
    let inside = |name: &str| quoted(&if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") });
    match error.kind() {
        ValidationErrorKind::Required { property } => {
            format!("{} is missing", inside(property.as_str().unwrap_or_default()))
        }
        ValidationErrorKind::AdditionalProperties { unexpected }
        | ValidationErrorKind::UnevaluatedProperties { unexpected } => {
            format!("{} is not expected", inside(unexpected.first().map_or("", String::as_str)))
        }
        // An optional argument is often "this or null"; what is wrong with it is the first choice's complaint.
        ValidationErrorKind::AnyOf { context }
            if context.len() == 2 && context.iter().all(|errors| !errors.is_empty()) =>
        {
            context.iter().flat_map(|errors| errors.first()).map(complaint).collect::<Vec<_>>().join(", and ")
        }
        _ => {
            let subject = if path.is_empty() { "the object of arguments".to_owned() } else { quoted(&path) };
            clip(&error.masked_with(subject).to_string(), 300)
        }
    }
}

/// Rewrites a schema of any draft as one of 2020-12 with no references, so that none is fetched and
/// none can loop or multiply. Formats, annotations and what we cannot check are left out.
struct Inliner<'a> {
    root: &'a Value,
    following: Vec<&'a str>,
    budget: usize,
    /// How many checks have been left out so far.
    loosened: usize,
}

impl<'a> Inliner<'a> {
    fn inline(&mut self, schema: &'a Value, depth: usize) -> Option<Value> {
        self.budget = self.budget.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let object = match schema {
            Value::Object(object) => object,
            Value::Array(list) => return list.iter().map(|item| self.schema(item, depth + 1)).collect(),
            other => return Some(other.clone()),
        };
        let (mut out, loosened_before) = (Map::new(), self.loosened);
        for (key, value) in object {
            let name = key.as_str();
            if HOLD_SCHEMAS.contains(&name) {
                out.insert(key.clone(), self.schema(value, depth + 1)?);
            } else if let Some(named) = value.as_object().filter(|_| NAME_SCHEMAS.contains(&name)) {
                let inlined = named.iter().map(|(key, inner)| Some((key.clone(), self.schema(inner, depth + 1)?)));
                out.insert(key.clone(), Value::Object(inlined.collect::<Option<_>>()?));
            } else if ASSERTIONS.contains(&name) {
                // A long list of choices weighs as much as many subschemas.
                self.budget = self.budget.checked_sub(value.to_string().len() / 256)?;
                out.insert(key.clone(), value.clone());
            }
        }
        self.loosened += usize::from(modernise(&mut out, object));
        let patterns = out.get("patternProperties").and_then(Value::as_object).map_or(0, Map::len);
        self.budget = self.budget.checked_sub(PATTERN_COST * (patterns + usize::from(out.contains_key("pattern"))))?;
        for key in ["type", "required", "pattern"] {
            if out.get(key).is_some_and(|value| !is_checkable(key, value)) {
                out.remove(key);
                self.loosened += 1;
            }
        }
        let patterns = out.get("patternProperties").and_then(Value::as_object);
        if patterns.is_some_and(|patterns| patterns.keys().any(|pattern| !is_checkable("pattern", &json!(pattern)))) {
            out.remove("patternProperties");
            out.remove("additionalProperties");
            self.loosened += 1;
        }
        self.loosened +=
            usize::from(["format", "$dynamicRef", "$recursiveRef"].iter().any(|key| object.contains_key(*key)));
        if let Some(reference) = object.get("$ref").and_then(Value::as_str) {
            let target = self.follow(reference, depth)?;
            if out.is_empty() {
                return Some(target);
            }
            also(&mut out, target);
        }
        // Under these a looser subschema would make the whole stricter.
        if self.loosened > loosened_before {
            for key in ["not", "if", "then", "else", "maxContains", "unevaluatedItems", "unevaluatedProperties"] {
                out.remove(key);
            }
            if let Some(choices) = out.remove("oneOf") {
                also(&mut out, json!({ "anyOf": choices }));
            }
        }
        Some(Value::Object(out))
    }

    /// OpenAPI's `nullable`, and Python's habit of giving any type the default `None`.
    fn schema(&mut self, schema: &'a Value, depth: usize) -> Option<Value> {
        let inlined = self.inline(schema, depth)?;
        let takes_null = schema["nullable"] == true || schema.get("default").is_some_and(Value::is_null);
        self.loosened += usize::from(takes_null);
        Some(if takes_null { json!({ "if": { "type": "null" }, "else": inlined }) } else { inlined })
    }

    /// The schema that a reference names, or one that takes anything if it is remote or recursive.
    fn follow(&mut self, reference: &'a str, depth: usize) -> Option<Value> {
        let pointer = reference
            .strip_prefix('#')
            .map(|pointer| percent_encoding::percent_decode_str(pointer).decode_utf8_lossy());
        let target = pointer.and_then(|pointer| self.root.pointer(&pointer));
        let Some(target) = target.filter(|_| !self.following.contains(&reference)) else {
            self.loosened += 1;
            return Some(Value::Bool(true));
        };
        self.following.push(reference);
        let inlined = self.schema(target, depth + 1);
        self.following.pop();
        inlined
    }
}

fn also(schema: &mut Map<String, Value>, more: Value) {
    if let Value::Array(all) = schema.entry("allOf").or_insert_with(|| json!([])) {
        all.push(more);
    }
}

fn is_checkable(key: &str, value: &Value) -> bool {
    const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "object", "array", "null"];
    match (key, value) {
        ("type", Value::String(name)) => TYPES.contains(&name.as_str()),
        ("type", Value::Array(names)) => {
            names.iter().all(|name| name.as_str().is_some_and(|name| TYPES.contains(&name)))
        }
        ("required", _) => value.is_array(),
        _ => build(&json!({ key: value })).is_ok(),
    }
}

/// Respells what older drafts and OpenAPI write differently. True if that loosened the schema.
fn modernise(schema: &mut Map<String, Value>, original: &Map<String, Value>) -> bool {
    if let Some(tuple) = schema.get("items").filter(|items| items.is_array()).cloned() {
        schema.insert("prefixItems".into(), tuple);
        let rest = schema.remove("additionalItems").unwrap_or(Value::Bool(true));
        schema.insert("items".into(), rest);
    }
    for (flag, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if let Some(exclusive) = schema.get(flag).and_then(Value::as_bool) {
            schema.remove(flag);
            if let Some(limit) = schema.get(bound).filter(|_| exclusive).cloned() {
                schema.insert(flag.into(), limit);
            }
        }
    }
    // Servers disagree on whether 0.3 is a multiple of 0.1.
    let mut loosened = schema.get("multipleOf").is_some_and(|step| !step.is_u64());
    if loosened {
        schema.remove("multipleOf");
    }
    // Validators that fill defaults in first do not miss such an argument.
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        let has_default = |name: &Value| original.get("properties")?.get(name.as_str()?)?.get("default");
        loosened |= required.extract_if(.., |name| has_default(name).is_some()).count() > 0;
    }
    loosened
}
