//! Binding the names that a module's items and imports declare.

use std::rc::Rc;

use syn::{Attribute, UseTree};

use super::cfg::{self, Presence};
use super::{Binding, Item, ItemId, ItemKind, Meaning, ModuleId, Program, name_of};

impl Program<'_> {
    pub(super) fn fill(&mut self, id: ModuleId, items: Vec<syn::Item>) {
        for mut item in items {
            let Some((attributes, visibility)) = header(&mut item) else {
                continue;
            };
            let presence = cfg::apply(attributes, self.features(id));
            let condition = cfg::condition(attributes);
            let visibility = self.visibility(id, visibility);
            let binding =
                |meaning| Binding { meaning, visibility, presence, condition: condition.clone() };
            let (ident, kind) = match item {
                syn::Item::Mod(item) => {
                    let name = name_of(&item.ident);
                    let child = self.declare(id, item, visibility, presence);
                    self.bind(id, name, binding(Meaning::Module(child)));
                    continue;
                }
                _ if presence == Presence::Never => continue,
                syn::Item::Use(item) => {
                    let mut path = Vec::from_iter(item.leading_colon.map(|_| String::new()));
                    self.import(id, &item.tree, &mut path, &binding);
                    continue;
                }
                syn::Item::ExternCrate(item) => {
                    let name = name_of(item.rename.as_ref().map_or(&item.ident, |(_, name)| name));
                    let path = match item.ident == "self" {
                        true => vec!["crate".to_owned()],
                        false => vec![String::new(), name_of(&item.ident)],
                    };
                    self.bind(id, name, binding(Meaning::Import(path.into())));
                    continue;
                }
                syn::Item::Impl(item) if presence < Presence::Off => {
                    self.modules[id.0].impls.push(Rc::new(item));
                    continue;
                }
                syn::Item::Struct(item) => (item.ident.clone(), ItemKind::Data(item.into())),
                syn::Item::Enum(item) => (item.ident.clone(), ItemKind::Data(item.into())),
                syn::Item::Type(item) => (item.ident.clone(), ItemKind::Alias(item)),
                syn::Item::Fn(item) => (item.sig.ident.clone(), ItemKind::Function(item)),
                syn::Item::Const(item) => (item.ident, ItemKind::Constant(*item.expr)),
                syn::Item::Trait(item) => (item.ident, ItemKind::OtherType),
                syn::Item::Union(item) => (item.ident, ItemKind::OtherType),
                _ => continue,
            };
            let item = ItemId(self.items.len());
            self.bind(id, name_of(&ident), binding(Meaning::Item(item)));
            self.items.push(Rc::new(Item { module: id, ident, kind }));
            self.modules[id.0].items.push(item);
        }
    }

    fn import(
        &mut self,
        id: ModuleId,
        tree: &UseTree,
        path: &mut Vec<String>,
        binding: &impl Fn(Meaning) -> Binding,
    ) {
        let (ident, rename) = match tree {
            UseTree::Path(tree) => {
                path.push(name_of(&tree.ident));
                self.import(id, &tree.tree, path, binding);
                path.pop();
                return;
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.import(id, tree, path, binding));
            }
            UseTree::Glob(_) => {
                return self.modules[id.0].globs.push(binding(Meaning::Import(path[..].into())));
            }
            UseTree::Name(tree) => (&tree.ident, None),
            UseTree::Rename(tree) => (&tree.ident, Some(name_of(&tree.rename))),
        };
        let mut path = path.clone();
        if ident != "self" || path.is_empty() {
            path.push(name_of(ident));
        }
        let name = rename.or(path.last().cloned()).unwrap_or_default();
        self.bind(id, name, binding(Meaning::Import(path.into())));
    }

    pub(super) fn bind(&mut self, id: ModuleId, name: String, binding: Binding) {
        let bindings = self.modules[id.0].names.entry(name).or_default();
        bindings.push(binding);
        // An external import matches both namespaces, so local items are tried before imports.
        bindings.sort_by_key(|it| (it.presence, matches!(it.meaning, Meaning::Import(_))));
    }

    fn visibility(&self, id: ModuleId, visibility: &syn::Visibility) -> Option<ModuleId> {
        let path = match visibility {
            syn::Visibility::Public(_) => return None,
            syn::Visibility::Inherited => return Some(id),
            syn::Visibility::Restricted(restricted) => &restricted.path,
        };
        let step = |at: ModuleId, segment: &syn::PathSegment| match name_of(&segment.ident).as_str()
        {
            "crate" => self.crate_root(id),
            "super" => self.module(at).parent.unwrap_or(at),
            // `pub(in path)` can only name an ancestor module.
            name => self.ancestors(id).find(|&it| self.module(it).name == name).unwrap_or(at),
        };
        Some(path.segments.iter().fold(id, step))
    }
}

fn header(item: &mut syn::Item) -> Option<(&mut Vec<Attribute>, &syn::Visibility)> {
    Some(match item {
        syn::Item::Const(item) => (&mut item.attrs, &item.vis),
        syn::Item::Enum(item) => (&mut item.attrs, &item.vis),
        syn::Item::ExternCrate(item) => (&mut item.attrs, &item.vis),
        syn::Item::Fn(item) => (&mut item.attrs, &item.vis),
        syn::Item::Impl(item) => (&mut item.attrs, &syn::Visibility::Inherited),
        syn::Item::Mod(item) => (&mut item.attrs, &item.vis),
        syn::Item::Struct(item) => (&mut item.attrs, &item.vis),
        syn::Item::Trait(item) => (&mut item.attrs, &item.vis),
        syn::Item::Type(item) => (&mut item.attrs, &item.vis),
        syn::Item::Union(item) => (&mut item.attrs, &item.vis),
        syn::Item::Use(item) => (&mut item.attrs, &item.vis),
        _ => return None,
    })
}
