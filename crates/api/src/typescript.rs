//! Writes the control interface as TypeScript, so that a method's name decides its parameters and its reply.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};

use ts_rs::{Config, TS, TypeVisitor};

pub(crate) struct Bindings {
    config: Config,
    seen: HashSet<TypeId>,
    types: BTreeMap<String, String>,
    methods: String,
}

/// The content of `ui/src/api/generated.ts`.
pub fn typescript() -> String {
    let config = Config::new().with_large_int("number");
    let mut bindings = Bindings { config, seen: HashSet::new(), types: BTreeMap::new(), methods: String::new() };
    for declare in [
        crate::gateway::declare,
        crate::servers::declare,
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

impl Bindings {
    pub fn method<Params: TS + 'static, Reply: TS + 'static>(&mut self, name: &str) {
        let (params, reply) = (Params::name(&self.config), Reply::name(&self.config));
        self.methods += &format!("  \"{name}\": {{ params: {params}; reply: {reply} }};\n");
        self.visit::<Params>();
        self.visit::<Reply>();
    }
}

impl TypeVisitor for Bindings {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.seen.insert(TypeId::of::<T>()) {
            return;
        }
        if T::output_path().is_some() {
            let declaration = format!("{}export {}\n\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            let clash = self.types.insert(T::ident(&self.config), declaration);
            assert!(clash.is_none(), "two types are named {}", T::ident(&self.config));
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}
