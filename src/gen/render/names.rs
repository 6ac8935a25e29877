//! The TypeScript names of the types in one definition's file.
//!
//! They depend only on the types that the definition uses, so no other file can change them.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::codegen::shape::{Direction, NamedType, Shape, capitalized};

/// Rust allows these as the names of types. `key` is the variable of our mapped types.
const RESERVED: &str = "any arguments as asserts await bigint boolean break case catch class const continue \
    debugger default delete do else enum eval export extends false finally for function if implements \
    import in infer instanceof interface intrinsic key keyof let never new null number object package \
    private protected public readonly return static string switch symbol this throw tool true try typeof \
    undefined unique unknown var void while with yield";

/// The named types that `roots` refer to, in the order of their first mention, with their names.
pub fn assign(types: &[NamedType], roots: &[&Shape], file: &str) -> Vec<(usize, String)> {
    let (used, mentioned) = reachable(types, roots);
    let mut directions = HashMap::<usize, usize>::new();
    for &id in &used {
        *directions.entry(types[id].identity).or_default() += 1;
    }
    let plain = |id: usize| {
        let named = &types[id];
        let suffix = match named.direction {
            _ if directions[&named.identity] == 1 => "",
            Direction::Input => "Input",
            Direction::Output => "Output",
        };
        format!("{}{suffix}", named.name)
    };
    let mut groups = BTreeMap::<String, Vec<usize>>::new();
    for &id in &used {
        groups.entry(plain(id)).or_default().push(id);
    }

    // A type of the definition's own file keeps its name. Others are prefixed with their modules' names.
    let mut wanted = HashMap::new();
    for (name, group) in &groups {
        let modules: HashSet<_> = group.iter().map(|&id| &types[id].modules).collect();
        let prefix = |modules: &[String], depth| {
            let words = modules.iter().take(depth).rev().flat_map(|it| it.split('_'));
            words.map(capitalized).collect::<String>()
        };
        let deepest = modules.iter().map(|it| it.len()).max().unwrap_or(0);
        let tells_apart = |&depth: &usize| {
            modules.iter().map(|it| prefix(it, depth)).collect::<HashSet<_>>().len()
                == modules.len()
        };
        let depth = (0..deepest).find(tells_apart).unwrap_or(deepest);
        for &id in group {
            let depth = if types[id].file.as_deref() == Some(file) { 0 } else { depth };
            wanted.insert(id, format!("{}{name}", prefix(&types[id].modules, depth)));
        }
    }

    let mut taken: HashSet<String> = mentioned;
    let mut counts = HashMap::<&str, usize>::new();
    let mut names = HashMap::new();
    // In a clash, a name written in Rust wins over a generated one.
    let (written, made_up): (Vec<usize>, Vec<usize>) =
        used.iter().partition(|&id| wanted[id] == types[*id].name && !types[*id].is_generic);
    for id in written.into_iter().chain(made_up) {
        let base = &wanted[&id];
        let mut name = base.clone();
        if name.starts_with(|it: char| it.is_ascii_digit())
            || name.starts_with(char::is_lowercase) && RESERVED.split(' ').any(|it| it == name)
        {
            name.insert(0, '_');
        }
        let stem = name.clone();
        while !taken.insert(name.clone()) {
            let count = counts.entry(base).or_insert(1);
            *count += 1;
            name = format!("{stem}_{count}");
        }
        names.insert(id, name);
    }
    used.into_iter().filter_map(|id| Some((id, names.remove(&id)?))).collect()
}

/// Also returns the words of any TypeScript from `[types]`, which no generated name may shadow.
fn reachable(types: &[NamedType], roots: &[&Shape]) -> (Vec<usize>, HashSet<String>) {
    let (mut used, mut seen, mut words) = (Vec::new(), HashSet::new(), HashSet::new());
    let mut stack: Vec<_> = roots.iter().rev().copied().collect();
    while let Some(shape) = stack.pop() {
        match shape {
            Shape::Named(id) if seen.insert(*id) => {
                used.push(*id);
                stack.push(&types[*id].shape);
            }
            Shape::Custom(text) => words.extend(
                text.split(|it: char| !it.is_alphanumeric() && it != '_').map(str::to_owned),
            ),
            _ => stack.extend(shape.children().into_iter().rev()),
        }
    }
    (used, words)
}
