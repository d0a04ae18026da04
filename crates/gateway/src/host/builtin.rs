//! What the checkpoint is told of a call to one of a client's own tools.

use std::path::PathBuf;
use std::sync::Arc;

use toolbooth_catalogue::{Server, Tool};
use toolbooth_checkpoint::{BuiltinCall, Call};
use toolbooth_core::json::Object;
use toolbooth_effects::Builtin;
use toolbooth_hooks::{Client, kind_of, usual_kind};
use toolbooth_risk::{Assessment, Category, Trait};

use super::stand_in::by_names;

/// Programs that print what anyone could have written.
const FETCHERS: [&str; 6] = ["curl", "wget", "gh", "glab", "xh", "lynx"];

/// Nothing for a client that has no hooks.
pub fn builtin_call(
    client: &str,
    client_tool: &str,
    arguments: &str,
    directory: Option<PathBuf>,
) -> Option<Box<BuiltinCall>> {
    let kind = kind_of(client.parse::<Client>().ok()?, client_tool, arguments);
    Some(BuiltinCall { kind, client_tool: client_tool.into(), directory, unprotected: None }.into())
}

/// A call that is only being tried may name no more than the policy's tool.
pub fn kind(call: &Call) -> Option<Builtin> {
    call.builtin.as_ref().map_or_else(|| Some(usual_kind(&call.name, &call.arguments)), |builtin| builtin.kind)
}

/// The policy's tool, fitted to this call, since each stands for many.
pub fn definition(server: &Server, call: &Call) -> Option<Arc<Tool>> {
    let listed = server.tools().get(&call.name).cloned()?;
    let Some(BuiltinCall { kind, client_tool, .. }) = call.builtin.as_deref() else { return Some(listed) };
    let Assessment { category, confidence, traits, .. } = &**listed.classified();
    let fitted = |category, traits: &[Trait], fingerprint: &str| {
        let assessment = Assessment::new(category, *confidence, Vec::new(), traits.iter().copied().collect());
        Tool::assessed(listed.name.clone(), listed.definition.clone(), fingerprint, assessment)
    };
    Some(match (call.name.as_str(), kind) {
        // It may wait or poll without being a loop. With its own fingerprint, a yes to it covers no other tool.
        ("other", Some(Builtin::Other)) => fitted(Category::Read, &[], client_tool),
        ("other", _) => {
            Tool::with_fingerprint(client_tool.clone(), by_names(client_tool, &call.arguments), client_tool.clone())
        }
        // A query reaches only the client's own search engine.
        ("fetch", _) if client_tool.to_lowercase().contains("search") => {
            fitted(*category, &[Trait::TakesUntrustedText], &call.name)
        }
        ("shell", _) if fetches(&call.arguments) => {
            let swap = |own: &Trait| if *own == Trait::ReadsPrivateData { Trait::TakesUntrustedText } else { *own };
            fitted(*category, &traits.iter().map(swap).collect::<Vec<_>>(), &call.name)
        }
        _ => listed.clone(),
    })
}

/// This is needed before the line is read, so a program is known by any word of it, also behind a wrapper.
fn fetches(arguments: &str) -> bool {
    let line = Object::parse(arguments).and_then(|arguments| arguments.string("command")).unwrap_or_default();
    let mut words = line.split(|letter: char| letter.is_whitespace() || ";|&(`".contains(letter));
    words.any(|word| FETCHERS.contains(&word.strip_prefix("/usr/bin/").unwrap_or(word)))
}
