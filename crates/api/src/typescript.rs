//! Writes the control interface as TypeScript, so that a method's name decides its parameters and its reply.

use ts_rs::TypeVisitor;

use crate::bindings::Bindings;

/// The content of `ui/src/api/generated.ts`.
pub fn typescript() -> String {
    let mut bindings = Bindings::new();
    for declare in [
        crate::gateway::declare,
        crate::servers::declare,
        crate::sandbox::declare,
        crate::tools::declare,
        crate::policies::declare,
        crate::protections::declare,
        crate::grants::declare,
        crate::doctor::declare,
        crate::approvals::declare,
        crate::history::declare,
        crate::sessions::declare,
        crate::lock::declare,
        crate::login::declare,
        crate::clients::declare,
        crate::record::declare,
        crate::undo::declare,
        crate::moving::declare,
        crate::team::declare,
    ] {
        declare(&mut bindings);
    }
    bindings.visit::<crate::Event>();
    bindings.visit::<crate::Error>();
    let types: String = bindings.types.into_values().collect();
    format!(
        "// Generated from crates/api by `UPDATE=1 cargo test -p toolbooth-api`. Do not edit.\n\n\
         {types}export interface Methods {{\n{}}}\n",
        bindings.methods
    )
}
