//! Within the runtime, imports point one way.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;
use syn::{Item, UseTree};

/// The names that code takes from the crate's root.
#[derive(Default)]
struct RootNames(BTreeSet<String>);

impl Visit<'_> for RootNames {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if let UseTree::Path(path) = &item.tree
            && path.ident == "crate"
        {
            self.0.extend(first_names(&path.tree));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 && path.segments[0].ident == "crate" {
            self.0.insert(path.segments[1].ident.to_string());
        }
        syn::visit::visit_path(self, path);
    }
}

fn first_names(tree: &UseTree) -> Vec<String> {
    match tree {
        UseTree::Path(syn::UsePath { ident, .. })
        | UseTree::Name(syn::UseName { ident })
        | UseTree::Rename(syn::UseRename { ident, .. }) => vec![ident.to_string()],
        UseTree::Group(group) => group.items.iter().flat_map(first_names).collect(),
        UseTree::Glob(_) => Vec::new(),
    }
}

fn parse(file: &Path) -> syn::File {
    syn::parse_file(&std::fs::read_to_string(file).unwrap()).unwrap()
}

#[test]
fn no_two_parts_of_the_runtime_depend_on_each_other() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/runtime");
    let mut homes = BTreeMap::new();
    for item in parse(&root.join("lib.rs")).items {
        if let Item::Use(syn::ItemUse { tree: UseTree::Path(path), .. }) = item {
            let names = first_names(&path.tree).into_iter();
            homes.extend(names.map(|name| (name, path.ident.to_string())));
        }
    }
    // Each stand-in takes the place of a part, which is checked itself.
    homes.retain(|_, home| home != "left_out");
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for entry in walkdir::WalkDir::new(&root) {
        let file = entry.unwrap().into_path();
        let part = Path::new(file.strip_prefix(&root).unwrap().iter().next().unwrap_or_default());
        if file.extension().is_some_and(|it| it == "rs") && part != Path::new("lib.rs") {
            let (part, mut names) = (part.with_extension(""), RootNames::default());
            names.visit_file(&parse(&file));
            let used = names.0.into_iter().map(|name| homes.get(&name).cloned().unwrap_or(name));
            imports.entry(part.display().to_string()).or_default().extend(used);
        }
    }
    imports.remove("left_out");
    for (upper, lower) in [("serve", "engine"), ("engine", "define"), ("define", "schema")] {
        assert!(imports[upper].contains(lower), "{upper} uses {lower}");
    }

    // Take away each part that uses none of those left. What remains is in a cycle, or above one.
    let is_lowest = |all: &BTreeMap<String, BTreeSet<String>>, part: &String| {
        all[part].iter().all(|used| used == part || !all.contains_key(used))
    };
    while let Some(lowest) = imports.keys().find(|part| is_lowest(&imports, part)).cloned() {
        imports.remove(&lowest);
        imports.values_mut().for_each(|used| _ = used.remove(&lowest));
    }
    assert!(imports.is_empty(), "these import each other: {imports:?}");
}
