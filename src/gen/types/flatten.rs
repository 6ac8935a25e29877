//! Making shapes fit for TypeScript, once every named type is known: flattening, map keys, cycles.

use std::cell::Cell;
use std::collections::HashSet;

use crate::codegen::shape::{Direction, NamedType, Property, Shape};

/// Of the named types that describe one JSON value, each inside the last.
const MAX_DEPTH: usize = 256;
/// Of the named types that are written out inside one, with repeats. Each layer can double them.
const MAX_INLINED: usize = 4096;

/// A limit that a named type is past.
pub struct Limit {
    pub named: usize,
    pub rule: String,
}

/// Refuses long chains of aliases, newtypes and flattened types, on which all later steps are quadratic.
pub fn check_depth(types: &[NamedType]) -> Result<(), Limit> {
    fn depth(types: &[NamedType], shape: &Shape, known: &mut [Option<usize>]) -> usize {
        match *shape {
            Shape::Named(id) => known[id].unwrap_or_else(|| {
                // A cycle adds nothing when it comes back here.
                known[id] = Some(0);
                let depth = 1 + depth(types, &types[id].shape, known);
                *known[id].insert(depth)
            }),
            Shape::Union(_) | Shape::Merged(_) => {
                shape.children().into_iter().map(|it| depth(types, it, known)).max().unwrap_or(0)
            }
            _ => 0,
        }
    }
    let mut known = vec![None; types.len()];
    match (0..types.len()).find(|&id| depth(types, &Shape::Named(id), &mut known) > MAX_DEPTH) {
        Some(named) => Err(Limit {
            named,
            rule: format!(
                "aliases, newtypes and flattened types can nest at most {MAX_DEPTH} deep"
            ),
        }),
        None => Ok(()),
    }
}

/// The shape of the named type `id`, finished.
pub fn finish_named(types: &[NamedType], id: usize) -> Result<Shape, Limit> {
    let inlined = Cell::new(0);
    let mut finisher = Finisher::new(types, types[id].direction, &inlined);
    let shape = finisher.inside(id, Finisher::direct);
    if inlined.get() > MAX_INLINED {
        let rule = format!("a type can flatten at most {MAX_INLINED} others, counted with repeats");
        return Err(Limit { named: id, rule });
    }
    Ok(shape)
}

/// For a shape outside any named type, which flattens nothing.
pub fn finish(types: &[NamedType], shape: &Shape, direction: Direction) -> Shape {
    Finisher::new(types, direction, &Cell::new(0)).direct(shape)
}

struct Finisher<'a> {
    types: &'a [NamedType],
    direction: Direction,
    /// The named types that the shape at hand is part of, with no object or array in between.
    open: Vec<usize>,
    /// The types of a cycle whose alternatives have been taken in already.
    expanded: HashSet<usize>,
    inlined: &'a Cell<usize>,
}

impl<'a> Finisher<'a> {
    fn new(types: &'a [NamedType], direction: Direction, inlined: &'a Cell<usize>) -> Self {
        Self { types, direction, open: Vec::new(), expanded: HashSet::new(), inlined }
    }

    /// Finishes the shape of a value inside an object or an array.
    fn nested(&self, shape: &Shape) -> Shape {
        Self::new(self.types, self.direction, self.inlined).direct(shape)
    }

    fn direct(&mut self, shape: &Shape) -> Shape {
        match shape {
            // TypeScript refuses `type A = A | null`. The inner `A` adds no value, so it goes.
            Shape::Named(id) if self.open.contains(id) || self.expanded.contains(id) => {
                Shape::NEVER
            }
            Shape::Named(id) if self.leads_back(shape) => {
                self.expanded.insert(*id);
                self.inside(*id, Self::direct)
            }
            Shape::Union(_) => shape.with_children(|it| self.direct(it)),
            Shape::Merged(parts) => self.merge(parts),
            Shape::Map(key, value) => Shape::map(self.key(key), self.nested(value)),
            _ => shape.with_children(|it| self.nested(it)),
        }
    }

    fn inside(&mut self, id: usize, work: fn(&mut Self, &Shape) -> Shape) -> Shape {
        self.inlined.update(|count| count + 1);
        if self.inlined.get() > MAX_INLINED {
            return Shape::NEVER;
        }
        self.open.push(id);
        let shape = work(self, &self.types[id].shape);
        self.open.pop();
        shape
    }

    fn leads_back(&self, shape: &Shape) -> bool {
        let is_open = |it: &&Shape| matches!(it, Shape::Named(id) if self.open.contains(id));
        !self.open.is_empty() && level(self.types, shape).iter().any(is_open)
    }

    /// A JSON key is a string, into which serde_json also writes numbers and booleans.
    fn key(&self, key: &Shape) -> Shape {
        let leaves = key.leaves(self.types);
        let all = |test: fn(&Shape) -> bool| leaves.iter().all(|it| test(it));
        if all(|it| matches!(it, Shape::Literal(_) | Shape::Numeral)) {
            key.clone()
        } else if all(|it| *it == Shape::Number) {
            Shape::Number
        } else if all(|it| *it == Shape::Boolean) {
            Shape::literals(["true", "false"])
        } else if leaves.iter().any(|it| matches!(it, Shape::Literal(_)))
            && all(|it| matches!(it, Shape::Literal(_) | Shape::Object(_)))
        {
            // Of an enum, only the unit variants can be keys.
            Shape::any_of(leaves.into_iter().filter(|it| matches!(it, Shape::Literal(_))).cloned())
        } else {
            Shape::String
        }
    }

    fn merge(&mut self, parts: &[Shape]) -> Shape {
        let members = |part| match self.members(part) {
            Shape::Merged(inner) => inner,
            part => vec![part],
        };
        // A part that is there twice adds nothing the second time.
        let mut seen = HashSet::new();
        let mut parts: Vec<_> =
            parts.iter().filter(|it| seen.insert(*it)).flat_map(members).collect();
        let mut seen = HashSet::new();
        parts.retain(|it| seen.insert(it.clone()));
        if parts.contains(&Shape::NEVER) {
            return Shape::NEVER;
        }
        for index in 0..parts.len() {
            let others = parts.iter().enumerate().filter(|(other, _)| *other != index);
            let others: Vec<_> = others.flat_map(|(_, it)| level(self.types, it)).collect();
            parts[index] = self.fit(&parts[index], &others);
        }
        let mut properties: Vec<Property> = Vec::new();
        let mut rest = Vec::new();
        for part in parts {
            match part {
                Shape::Object(more)
                    if !more.iter().any(|new| properties.iter().any(|it| it.name == new.name)) =>
                {
                    properties.extend(more)
                }

                part => rest.push(part),
            }
        }
        if !properties.is_empty() || rest.is_empty() {
            rest.insert(0, Shape::Object(properties));
        }
        match rest.len() {
            1 => rest.remove(0),
            _ => Shape::Merged(rest),
        }
    }

    /// The members that a value adds to the object that it is flattened into.
    fn members(&mut self, shape: &Shape) -> Shape {
        match shape {
            Shape::Null => Shape::EMPTY,
            Shape::Literal(variant) => Shape::object([(&**variant, Shape::Null)]),
            Shape::Unknown => Shape::map(Shape::String, Shape::Unknown),
            Shape::Object(_) | Shape::Map(..) | Shape::Merged(_) | Shape::Custom(_) => {
                self.direct(shape)
            }
            Shape::Named(id) if self.open.contains(id) => Shape::map(Shape::String, Shape::Unknown),
            Shape::Named(_) if self.keeps_name(shape) => shape.clone(),
            Shape::Named(id) => self.inside(*id, Self::members),
            Shape::Union(_) => {
                let union = shape.with_children(|it| self.members(it));
                // Reading a flattened `Option` never fails: it is `None` unless every field fits.
                match union.children()[..] {
                    [some, none] if self.direction == Direction::Input && *none == Shape::EMPTY => {
                        self.partial(some)
                    }
                    _ => union,
                }
            }
            // serde refuses to flatten anything else.
            _ => Shape::NEVER,
        }
    }

    /// Members of which any may be missing. An enum's still come as one variant, or not at all.
    fn partial(&mut self, members: &Shape) -> Shape {
        match members {
            Shape::Object(properties) => {
                let optional = |it: &Property| Property { optional: true, ..it.clone() };
                Shape::Object(properties.iter().map(optional).collect())
            }
            Shape::Named(id)
                if matches!(
                    members.leaves(self.types)[..],
                    [Shape::Object(_) | Shape::Merged(_)]
                ) =>
            {
                let members = self.inside(*id, Self::members);
                self.partial(&members)
            }
            Shape::Merged(_) => members.with_children(|it| self.partial(it)),
            Shape::Map(..) => members.clone(),
            _ => Shape::any_of([members.clone(), Shape::EMPTY]),
        }
    }

    /// Whether the type is the same flattened as it is alone, whatever is beside it.
    fn keeps_name(&self, shape: &Shape) -> bool {
        let is_plain = |it: &&Shape| match it {
            Shape::Object(properties) => !properties.is_empty(),
            Shape::Named(id) => !self.open.contains(id),
            Shape::Union(_) | Shape::Merged(_) | Shape::Custom(_) => true,
            _ => false,
        };
        level(self.types, shape).iter().all(is_plain)
    }

    /// Makes one part of an object agree with the `others`.
    fn fit(&self, part: &Shape, others: &[&Shape]) -> Shape {
        let properties = || others.iter().flat_map(|it| properties_of(it));
        match part {
            // An index signature also covers the keys that have names.
            Shape::Map(key, value) if **key == Shape::String => {
                let maps = others.iter().filter_map(|it| match it {
                    Shape::Map(_, value) => Some(&**value),
                    _ => None,
                });
                let values =
                    std::iter::once(&**value).chain(maps).chain(properties().map(|it| &it.shape));
                Shape::map(Shape::String, Shape::any_of(values.map(|it| self.nested(it))))
            }
            // Alone, such a map refuses the key `length`, which here may be another part's.
            Shape::Map(key, value) if **key == Shape::Number => {
                Shape::map(Shape::Numeral, (**value).clone())
            }
            Shape::Union(_) => part.with_children(|alternative| {
                if *alternative != Shape::EMPTY {
                    return self.fit(alternative, others);
                }
                // `{}` would take any value, so the empty alternative refuses the keys of the rest.
                let mut taken: HashSet<_> = properties().map(|it| &it.name).collect();
                let own = level(self.types, part).into_iter().flat_map(properties_of);
                let absent: Vec<_> = own
                    .filter(|it| taken.insert(&it.name))
                    .map(|it| Property::absent(&it.name))
                    .collect();
                let has_map = others.iter().any(|it| matches!(it, Shape::Map(..)));
                match absent.is_empty() || has_map {
                    true => Shape::map(Shape::String, Shape::Unknown),
                    false => Shape::Object(absent),
                }
            }),
            Shape::Merged(_) => part.with_children(|it| self.fit(it, others)),
            _ => part.clone(),
        }
    }
}

pub fn properties_of(shape: &Shape) -> &[Property] {
    match shape {
        Shape::Object(properties) => properties,
        _ => &[],
    }
}

/// The shape, and all that describe the same JSON value: through names, unions and merges.
pub fn level<'a>(types: &'a [NamedType], shape: &'a Shape) -> Vec<&'a Shape> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    let mut stack = vec![shape];
    while let Some(shape) = stack.pop() {
        all.push(shape);
        match shape {
            Shape::Named(id) => stack.extend(seen.insert(*id).then(|| &types[*id].shape)),
            Shape::Union(_) | Shape::Merged(_) => stack.extend(shape.children().into_iter().rev()),
            _ => {}
        }
    }
    all
}
