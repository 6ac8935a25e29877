//! Name resolution: from a path in some module to the item that rustc would resolve it to.

use std::collections::{HashMap, HashSet};

use super::cfg::{self, Presence};
use super::{Binding, ItemId, ItemKind, Meaning, ModuleId, Program, external, name_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Module(ModuleId),
    Item(ItemId),
    /// An item of a crate whose source is not parsed: its full path, starting with the package's name.
    External(String),
}

/// A name that a module itself defines or imports.
pub struct Export {
    pub target: Target,
    pub visibility: Option<ModuleId>,
    /// The `cfg` under which the module has the name.
    pub condition: Option<String>,
}

#[derive(Default)]
pub struct Lookups {
    /// The imports being followed. Meeting one again is an import cycle, and ends the search.
    following: HashSet<(ModuleId, String, Namespace)>,
    /// What each glob import names, by its module and index. `None` also while it is being resolved.
    globs: HashMap<(ModuleId, usize), Option<Target>>,
    /// How many globs are being resolved.
    open_globs: usize,
    /// Globs resolved while another was still open. Their result may lack that one's names, so it is not kept.
    provisional: Vec<(ModuleId, usize)>,
    /// Whether a lookup has gone through an item or an import that is under a `cfg`.
    met_condition: bool,
}

/// Which items a lookup considers. Those that `cfg` turns off are tried only if no compiled one matches.
#[derive(Clone, Copy, PartialEq)]
enum CfgFilter {
    Compiled,
    Any,
}

impl Program<'_> {
    pub fn resolve(
        &mut self,
        scope: ModuleId,
        path: &syn::Path,
        namespace: Namespace,
    ) -> Option<Target> {
        let root = path.leading_colon.map(|_| String::new());
        let names = path.segments.iter().map(|segment| name_of(&segment.ident));
        self.resolve_names(scope, &root.into_iter().chain(names).collect::<Vec<_>>(), namespace)
    }

    /// `None` also if a `cfg` may give the path another meaning in another build.
    pub fn resolve_for_every_build(
        &mut self,
        scope: ModuleId,
        path: &syn::Path,
        namespace: Namespace,
    ) -> Option<Target> {
        self.lookups.met_condition = false;
        self.resolve(scope, path, namespace).filter(|_| !self.lookups.met_condition)
    }

    pub fn resolve_names(
        &mut self,
        scope: ModuleId,
        names: &[String],
        namespace: Namespace,
    ) -> Option<Target> {
        let namespace_at = |index: usize| match index + 1 == names.len() {
            true => namespace,
            false => Namespace::Type,
        };
        let mut names = names.iter().enumerate();
        let mut target = match names.next()?.1.as_str() {
            "" => self.extern_crate(scope, names.next()?.1, true)?,
            "crate" => Target::Module(self.crate_root(scope)),
            "self" => Target::Module(self.named_module(scope)),
            "super" => Target::Module(self.module(self.named_module(scope)).parent?),
            name => self.in_scope(scope, name, namespace_at(0), names.len() > 0)?,
        };
        for (index, name) in names {
            target = match target {
                Target::Module(id) if name == "super" => Target::Module(self.module(id).parent?),
                Target::Module(id) => [CfgFilter::Compiled, CfgFilter::Any]
                    .into_iter()
                    .find_map(|filter| self.in_module(id, name, namespace_at(index), filter))?,
                Target::External(path) => Target::External(format!("{path}::{name}")),
                Target::Item(_) => return None,
            };
        }
        Some(target)
    }

    /// The function or constant `name` of a module, ignoring its glob imports.
    pub fn export(&mut self, id: ModuleId, name: &str) -> Option<Export> {
        let mut found = Vec::new();
        for binding in self.module(id).names.get(name)?.clone() {
            found.extend(self.follow(id, name, &binding, Namespace::Value).map(|it| (it, binding)));
        }
        let conditions: Option<Vec<_>> = found.iter().map(|(_, it)| it.condition.clone()).collect();
        let (target, binding) = found.into_iter().next()?;
        let condition = conditions.and_then(|conditions| cfg::join("any", conditions));
        Some(Export { target, visibility: binding.visibility, condition })
    }

    fn in_scope(
        &mut self,
        scope: ModuleId,
        name: &str,
        namespace: Namespace,
        is_prefix: bool,
    ) -> Option<Target> {
        let lexical = |program: &mut Self, filter| {
            let mut at = scope;
            loop {
                let found = program.in_module(at, name, namespace, filter);
                if found.is_some() || !program.module(at).name.is_empty() {
                    return found;
                }
                at = program.module(at).parent?;
            }
        };
        let mut found = lexical(self, CfgFilter::Compiled);
        if namespace == Namespace::Type {
            found = found
                .or_else(|| external::prelude(name).map(Target::External))
                .or_else(|| self.extern_crate(scope, name, false));
        }
        found
            .or_else(|| lexical(self, CfgFilter::Any))
            .or_else(|| self.extern_crate(scope, name, true).filter(|_| is_prefix))
    }

    fn in_module(
        &mut self,
        id: ModuleId,
        name: &str,
        namespace: Namespace,
        filter: CfgFilter,
    ) -> Option<Target> {
        self.search(id, name, namespace, filter, &mut Vec::new(), &mut HashSet::new())
    }

    /// `importers` are the modules whose globs led here: each of them must be able to see the name.
    fn search(
        &mut self,
        id: ModuleId,
        name: &str,
        namespace: Namespace,
        filter: CfgFilter,
        importers: &mut Vec<ModuleId>,
        seen: &mut HashSet<ModuleId>,
    ) -> Option<Target> {
        self.load(id);
        let counts = |binding: &Binding| match filter {
            CfgFilter::Compiled => binding.presence < Presence::Off,
            CfgFilter::Any => binding.presence < Presence::Never,
        };
        let is_open = |program: &Self, binding: &Binding, importers: &[ModuleId]| {
            importers.iter().all(|&from| program.is_visible(binding.visibility, from))
        };
        let bindings = self.module(id).names.get(name).cloned().unwrap_or_default();
        for binding in bindings.iter().filter(|binding| counts(binding)) {
            if let Some(target) = self.follow(id, name, binding, namespace) {
                // A private name still shadows the module's glob imports.
                return is_open(self, binding, importers).then_some(target);
            }
        }
        if !seen.insert(id) {
            return None;
        }
        for index in 0..self.module(id).globs.len() {
            let glob = &self.module(id).globs[index];
            if !counts(glob) || !is_open(self, glob, importers) {
                continue;
            }
            let found = match self.glob(id, index) {
                Some(Target::Module(from)) => {
                    importers.push(id);
                    let found = self.search(from, name, namespace, filter, importers, seen);
                    importers.pop();
                    found
                }
                Some(Target::External(from)) => {
                    let path = || format!("{from}::{name}");
                    let types = &self.project.config.types;
                    let is_listed = !types.is_empty() && types.contains_key(&path());
                    (is_listed || external::exports(&from, name)).then(|| Target::External(path()))
                }
                _ => None,
            };
            if found.is_some() {
                self.lookups.met_condition |= self.module(id).globs[index].condition.is_some();
                return found;
            }
        }
        None
    }

    fn glob(&mut self, id: ModuleId, index: usize) -> Option<Target> {
        if let Some(target) = self.lookups.globs.get(&(id, index)) {
            return target.clone();
        }
        let Meaning::Import(path) = self.module(id).globs[index].meaning.clone() else {
            return None;
        };
        self.lookups.globs.insert((id, index), None);
        self.lookups.open_globs += 1;
        let target = self.resolve_names(id, &path, Namespace::Type);
        let lookups = &mut self.lookups;
        lookups.open_globs -= 1;
        lookups.globs.insert((id, index), target.clone());
        let is_sure = matches!(target, Some(Target::Module(_) | Target::Item(_)));
        if !is_sure && (lookups.open_globs > 0 || target.is_none() && !lookups.following.is_empty())
        {
            lookups.provisional.push((id, index));
        }
        if lookups.open_globs == 0 {
            for key in lookups.provisional.drain(..) {
                lookups.globs.remove(&key);
            }
        }
        target
    }

    fn follow(
        &mut self,
        id: ModuleId,
        name: &str,
        binding: &Binding,
        namespace: Namespace,
    ) -> Option<Target> {
        self.lookups.met_condition |= binding.condition.is_some();
        match &binding.meaning {
            Meaning::Module(module) => {
                (namespace == Namespace::Type).then_some(Target::Module(*module))
            }
            Meaning::Item(item) => {
                let is_value = matches!(
                    self.items[item.0].kind,
                    ItemKind::Function(_) | ItemKind::Constant(_)
                );
                (is_value == (namespace == Namespace::Value)).then_some(Target::Item(*item))
            }
            Meaning::Import(path) => {
                let key = (id, name.to_owned(), namespace);
                if !self.lookups.following.insert(key.clone()) {
                    return None;
                }
                let target = self.resolve_names(id, path, namespace);
                self.lookups.following.remove(&key);
                target
            }
        }
    }

    /// With `assume`, a name that no manifest lists is assumed to be an external crate.
    fn extern_crate(&mut self, scope: ModuleId, name: &str, assume: bool) -> Option<Target> {
        if matches!(name, "std" | "core" | "alloc") {
            return Some(Target::External("std".into()));
        }
        let assume = assume || name == "chapplin";
        let package = self.module(scope).package;
        match self.packages.dependency(package, name).map(|it| (it.local, it.package.clone())) {
            Some((Some(local), _)) => self.library(local).map(Target::Module),
            Some((None, package)) => Some(Target::External(package)),
            None if self.packages.local[package].library_name == name => {
                let own = self.library(package).map(Target::Module);
                own.or_else(|| assume.then(|| Target::External(name.to_owned())))
            }
            None => assume.then(|| Target::External(name.to_owned())),
        }
    }

    fn named_module(&self, scope: ModuleId) -> ModuleId {
        let mut ancestors = self.ancestors(scope);
        ancestors.find(|&id| !self.module(id).name.is_empty()).unwrap_or(scope)
    }
}
