//! Gathers the TypeScript of methods, and of every type that they name.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};

use ts_rs::{Config, TS, TypeVisitor};

pub(crate) struct Bindings {
    config: Config,
    seen: HashSet<TypeId>,
    pub types: BTreeMap<String, String>,
    pub methods: String,
}

impl Bindings {
    pub fn new() -> Self {
        let config = Config::new().with_large_int("number");
        Self { config, seen: HashSet::new(), types: BTreeMap::new(), methods: String::new() }
    }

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
