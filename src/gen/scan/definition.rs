//! Reading the definition that one file exposes, and refusing those that it hides.

use std::collections::HashSet;

use syn::spanned::Spanned;

use super::calls::{self, Call};
use crate::codegen::model::{Kind, Text};
use crate::codegen::rust::{ItemId, ItemKind, ModuleId, Program, Target};
use crate::codegen::shape::capitalized;
use crate::diagnostic::{Diagnostic, Place};
use crate::project::Config;

/// `pub fn tool`, `pub fn resource`, `pub fn prompt` or `pub fn app`, with its `define_*` call.
pub struct Exposed {
    pub place: Place,
    pub condition: Option<String>,
    pub call: Option<Call>,
    /// Whether it has a description, and then whether that is a string constant.
    pub description: Option<Option<String>>,
    pub has_output_schema: bool,
    pub is_read_only: bool,
}

/// The function that exposes a definition of this kind, or with `None` the app.
///
/// `reached` collects the functions that have a part in some definition.
pub fn exposed(
    program: &mut Program,
    module: ModuleId,
    kind: Option<Kind>,
    reached: &mut HashSet<ItemId>,
) -> Option<Exposed> {
    let noun = kind.map_or("app", Kind::noun);
    let export = program.export(module, noun)?;
    let Target::Item(id) = export.target else {
        return None;
    };
    let item = program.item(id);
    let ItemKind::Function(function) = &item.kind else {
        return None;
    };
    let is_visible = program.is_visible(export.visibility, program.register_beside(module));
    if item.module != module && !is_visible {
        return None;
    }
    let found = calls::search(program, id, true);
    let mut calls: Vec<_> =
        found.calls.into_iter().filter(|it| it.kind.is_some() == kind.is_some()).collect();
    let signature = &function.sig;
    let type_name = capitalized(noun);
    if calls.is_empty()
        && !(is_visible && signature.inputs.is_empty() && returns(signature, &type_name))
    {
        return None;
    }
    reached.extend(found.functions);

    let place = program.place(item.module, item.ident.span());
    let form = format!("pub fn {noun}() -> {type_name}");
    let is_plain = signature.inputs.is_empty()
        && signature.asyncness.is_none()
        && signature.generics.params.is_empty()
        && matches!(signature.safety, syn::Safety::Default)
        && signature.output != syn::ReturnType::Default
        && !returns(signature, "Result")
        && !returns(signature, "Option");
    let error = if !is_visible {
        Some(
            Diagnostic::error(format!("this {noun} is not exposed"))
                .at(place.clone(), "private")
                .help(format!("write `{form}`")),
        )
    } else if let (Some(kind), Some(call)) = (kind, calls.iter().find(|call| call.kind != kind)) {
        Some(wrong_folder(program, call, kind))
    } else if !is_plain {
        let place = program.place(item.module, signature.span());
        Some(
            Diagnostic::error(format!("`{noun}` must be a plain function without parameters"))
                .at(place, "")
                .help(format!("write `{form}`; a handler gets what it needs from `Ctx`")),
        )
    } else if kind.is_none() {
        None
    } else if let [first, second, ..] = &calls[..] {
        Some(two_definitions(place_of(program, first), place_of(program, second)))
    } else if calls.is_empty() {
        Some(
            Diagnostic::error(format!("cannot find the `define_{noun}` call of this {noun}"))
                .at(place.clone(), "")
                .help(
                    "call it here or in a free function that this one calls, and outside any macro",
                ),
        )
    } else {
        None
    };
    let call = calls.pop().filter(|_| error.is_none());
    program.diagnostics.extend(error);
    let description =
        found.descriptions.first().map(|(scope, it)| program.constant_text(*scope, it));
    Some(Exposed {
        place,
        condition: export.condition,
        call,
        description,
        has_output_schema: found.has_output_schema,
        is_read_only: found.is_read_only,
    })
}

/// The MCP name, the URI of a resource, and the handler.
pub fn arguments<'a>(
    program: &mut Program,
    kind: Kind,
    call: &'a Call,
) -> Option<(Text, Option<Text>, &'a syn::Expr)> {
    let noun = kind.noun();
    let arguments: Vec<_> = call.syntax.args.iter().collect();
    let (name, uri, handler) = match (kind, &arguments[..]) {
        (Kind::Resource, &[name, uri, handler]) => (name, Some(uri), handler),
        (Kind::Tool | Kind::Prompt, &[name, handler]) => (name, None, handler),
        _ => {
            let uri = if kind == Kind::Resource { " \"scheme://path\"," } else { "" };
            let error =
                Diagnostic::error(format!("`define_{noun}` has the wrong number of arguments"))
                    .at(program.place(call.scope, call.syntax.span()), "")
                    .help(format!("write `define_{noun}(\"name\",{uri} handler)`"));
            program.diagnostics.push(error);
            return None;
        }
    };
    let is_variable = |expression: &syn::Expr| matches!(expression, syn::Expr::Path(it) if it.path.get_ident().is_some_and(|it| call.variables.contains(&it.to_string())));
    let mut text = |expression: &syn::Expr, what: &str| {
        let place = program.place(call.scope, expression.span());
        let value =
            program.constant_text(call.scope, expression).filter(|_| !is_variable(expression));
        if value.is_none() {
            program.diagnostics.push(
                Diagnostic::error(format!(
                    "a {noun}'s {what} must be a string literal, or a `const` that is one"
                ))
                .at(place.clone(), "only known once the code runs")
                .help(format!(
                    "write the {what} out: the types are made from it before anything is compiled"
                )),
            );
        }
        Some(Text { value: value?, place })
    };
    let (name, uri) = (text(name, "name"), uri.map(|uri| text(uri, "URI")));
    if !matches!(handler, syn::Expr::Path(_)) || is_variable(handler) {
        let label = match handler {
            syn::Expr::Closure(_) => "a closure",
            _ => "not the name of a function",
        };
        let error = Diagnostic::error("a handler must be a named function")
            .at(program.place(call.scope, handler.span()), label)
            .help("write `async fn run(input: Input, cx: Ctx) -> Result<Output>` and pass `run`: the types are read from its signature");
        program.diagnostics.push(error);
    }
    let uri = match uri {
        Some(uri) => Some(uri?),
        None => None,
    };
    Some((name?, uri, handler))
}

/// Reports the definitions in a file that nothing would ever register.
///
/// A function that has parameters, or that another one uses, may build definitions for a running
/// server to add, and is left alone. `exposed` is the call that the file does expose.
pub fn refuse_hidden(
    program: &mut Program,
    module: ModuleId,
    folder: Kind,
    exposed: Option<&Place>,
    reached: &HashSet<ItemId>,
) {
    let mut modules = vec![module];
    let mut items = Vec::new();
    while let Some(module) = modules.pop() {
        let module = program.module(module);
        items.extend(module.items.iter().map(|&id| (id, program.item(id))));
        modules.extend(
            module.children.iter().filter(|&&id| program.module(id).location.file.is_none()),
        );
    }
    let functions = || {
        items.iter().filter_map(|(id, item)| match &item.kind {
            ItemKind::Function(function) => Some((*id, item.module, function)),
            _ => None,
        })
    };
    for (id, owner, function) in functions() {
        let name = &function.sig.ident;
        // The same exposing function may be declared again under another `cfg`.
        let is_twin = || {
            functions().any(|(id, module, it)| {
                reached.contains(&id) && module == owner && it.sig.ident == *name
            })
        };
        if reached.contains(&id) || !function.sig.inputs.is_empty() {
            continue;
        }
        let calls = calls::search(program, id, false).calls;
        let Some(call) = calls.first() else { continue };
        if is_twin() || functions().any(|(other, _, it)| other != id && calls::mentions(it, name)) {
            continue;
        }
        let noun = call.kind.map_or("app", Kind::noun);
        let error = match (call.kind, exposed) {
            (Some(_), Some(first)) => two_definitions(first.clone(), place_of(program, call)),
            (kind, _) if kind.unwrap_or(Kind::Tool) != folder => {
                wrong_folder(program, call, folder)
            }
            _ => Diagnostic::error(format!("this {noun} is not exposed"))
                .at(place_of(program, call), "")
                .at(program.place(owner, name.span()), "nothing registers this function")
                .help(format!("return it from `pub fn {noun}()` at the top level of the file")),
        };
        program.diagnostics.push(error);
    }
}

pub fn place_of(program: &Program, call: &Call) -> Place {
    program.place(call.scope, call.syntax.func.span())
}

fn returns(signature: &syn::Signature, name: &str) -> bool {
    let syn::ReturnType::Type(_, output) = &signature.output else {
        return false;
    };
    matches!(&**output, syn::Type::Path(it) if it.path.segments.last().is_some_and(|it| it.ident == name))
}

fn two_definitions(first: Place, second: Place) -> Diagnostic {
    Diagnostic::error("a file can hold only one definition")
        .at(first, "one here")
        .at(second, "and another here")
        .help("move one of them to a file of its own")
}

fn wrong_folder(program: &Program, call: &Call, folder: Kind) -> Diagnostic {
    // A library's folders cannot be renamed.
    let is_server = program.register_beside(call.scope) == program.register;
    let config = if is_server { &program.project.config } else { &Config::default() };
    let place = place_of(program, call);
    let Some(kind) = call.kind else {
        return Diagnostic::error(format!(
            "only a tool can have a view, and this is among the {}",
            folder.plural()
        ))
        .at(place, "")
        .help("remove the function");
    };
    let noun = kind.noun();
    Diagnostic::error(format!("a {noun} cannot be defined in `{}/`", folder.folder(config)))
        .at(place, "")
        .help(format!(
            "move the file to `{}/`, and expose it as `pub fn {noun}`",
            kind.folder(config)
        ))
}
