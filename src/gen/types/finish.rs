//! The last steps, over all shapes at once: flattening, arguments that are strings, and one
//! declaration for a type that is the same in both directions.

use std::collections::HashMap;

use super::flatten;
use crate::codegen::model::{Kind, Model};
use crate::codegen::shape::{Direction, NamedType, Property, Shape};

pub fn finish(model: &mut Model, types: &mut Vec<NamedType>) -> Result<(), flatten::Limit> {
    for definition in &mut model.definitions {
        let signature = &mut definition.signature;
        signature.input = flatten::finish(types, &signature.input, Direction::Input);
        for shape in signature.output.iter_mut().chain(&mut signature.meta) {
            *shape = flatten::finish(types, shape, Direction::Output);
        }
    }
    let shapes = (0..types.len()).map(|id| flatten::finish_named(types, id));
    let shapes = shapes.collect::<Result<Vec<_>, _>>()?;
    for (named, shape) in types.iter_mut().zip(shapes) {
        named.shape = shape;
    }

    let symmetric = symmetric_types(types);
    for named in types.iter_mut().filter(|it| it.direction == Direction::Output) {
        named.shape = redirect(&named.shape, &symmetric);
    }
    for definition in &mut model.definitions {
        let signature = &mut definition.signature;
        for shape in signature.output.iter_mut().chain(&mut signature.meta) {
            *shape = redirect(shape, &symmetric);
        }
        if definition.kind != Kind::Tool {
            let strings = as_strings(types, &signature.input);
            signature.input = match signature.input {
                Shape::Named(id) => {
                    types.push(NamedType {
                        shape: strings,
                        identity: usize::MAX,
                        ..types[id].clone()
                    });
                    Shape::Named(types.len() - 1)
                }
                _ => strings,
            };
        }
    }
    Ok(())
}

/// For each type that is written just as it is read, the id of its input from that of its output.
fn symmetric_types(types: &[NamedType]) -> HashMap<usize, usize> {
    let of = |direction| types.iter().enumerate().filter(move |(_, it)| it.direction == direction);
    let inputs: HashMap<_, _> = of(Direction::Input).map(|(id, it)| (it.identity, id)).collect();
    let mut symmetric: HashMap<_, _> = of(Direction::Output)
        .filter_map(|(id, it)| Some((id, *inputs.get(&it.identity)?)))
        .collect();

    let mut users = HashMap::<usize, Vec<usize>>::new();
    for &id in symmetric.keys() {
        let mut stack = vec![&types[id].shape];
        while let Some(shape) = stack.pop() {
            stack.extend(shape.children());
            if let Shape::Named(used) = shape {
                users.entry(*used).or_default().push(id);
            }
        }
    }
    // Each type counts as symmetric until it is shown not to be, so that recursive types can qualify.
    let mut unsure: Vec<_> = symmetric.keys().copied().collect();
    while let Some(id) = unsure.pop() {
        if symmetric
            .get(&id)
            .is_some_and(|&input| redirect(&types[id].shape, &symmetric) != types[input].shape)
        {
            symmetric.remove(&id);
            unsure.extend(users.remove(&id).unwrap_or_default());
        }
    }
    symmetric
}

fn redirect(shape: &Shape, symmetric: &HashMap<usize, usize>) -> Shape {
    match shape {
        Shape::Named(id) => Shape::Named(*symmetric.get(id).unwrap_or(id)),
        _ => shape.with_children(|it| redirect(it, symmetric)),
    }
}

/// URI variables and prompt arguments travel as strings, whatever they are parsed into.
fn as_strings(types: &[NamedType], shape: &Shape) -> Shape {
    match shape {
        Shape::Named(id) => as_strings(types, &types[*id].shape),
        Shape::Object(properties) => {
            let convert =
                |it: &Property| Property { shape: as_string(types, &it.shape), ..it.clone() };
            Shape::Object(properties.iter().map(convert).collect())
        }
        Shape::Map(key, value) => Shape::map((**key).clone(), as_string(types, value)),
        Shape::Union(_) | Shape::Merged(_) => shape.with_children(|it| as_strings(types, it)),
        Shape::Unknown | Shape::Custom(_) => Shape::map(Shape::String, Shape::String),
        _ => Shape::NEVER,
    }
}

fn as_string(types: &[NamedType], shape: &Shape) -> Shape {
    match shape {
        _ if shape
            .leaves(types)
            .iter()
            .all(|it| matches!(it, Shape::String | Shape::Literal(_))) =>
        {
            shape.clone()
        }
        Shape::Named(id) => as_string(types, &types[*id].shape),
        Shape::Union(_) => shape.with_children(|it| as_string(types, it)),
        Shape::Null => Shape::NEVER,
        Shape::Number => Shape::Numeral,
        Shape::Boolean => Shape::literals(["true", "false"]),
        _ => Shape::String,
    }
}
