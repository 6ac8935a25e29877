//! From a handler's signature to what its definition takes and gives.

use super::Types;
use super::container::Container;
use super::derive::Reading;
use super::lower::{Context, Type, TypeId};
use crate::codegen::model::{Definition, Kind};
use crate::codegen::rust::{ItemKind, Namespace, Target};
use crate::codegen::scan::Handler;
use crate::codegen::shape::{Direction, Shape, Signature};
use crate::diagnostic::Diagnostic;

impl Types<'_, '_> {
    pub fn signature(&mut self, definition: &Definition, handler: &Handler) -> Signature {
        let is_tool = definition.kind == Kind::Tool;
        let unknown = Signature {
            input: Shape::Unknown,
            output: Some(Shape::Unknown),
            meta: Some(Shape::Unknown),
        };
        let syn::Expr::Path(name) = &handler.expression else {
            return unknown;
        };
        let scope = Context::new(handler.scope);
        let Some((context, function)) = self.function(&scope, &name.path) else {
            let warning = Diagnostic::warning(format!(
                "the types of `{}` become `unknown`, as its handler cannot be found",
                definition.mcp_name
            ))
            .at(self.place(&scope, name), "no function of this name is in scope")
            .help("define it in this package or in a path dependency, outside any macro");
            self.warn_once(None, warning);
            return unknown;
        };
        let (Some(syn::FnArg::Typed(parameter)), 2, syn::ReturnType::Type(_, returned)) =
            (function.inputs.first(), function.inputs.len(), &function.output)
        else {
            let error = Diagnostic::error("a handler takes its input and a `Ctx`, and returns a `Result`")
                .at(self.place(&context, &function), "")
                .help(format!("write `async fn {}(input: Input, cx: Ctx) -> Result<…>`, with `_: ()` where there is no input", function.ident));
            self.program.diagnostics.push(error);
            return unknown;
        };

        let input = self.lower(&context, &parameter.ty);
        let mut input = self.complete_shape(input, Direction::Input);
        if input.leaves(&self.named) == [&Shape::Null] {
            input = Shape::EMPTY;
        } else if !self.may_be_object(&input) {
            let what = match definition.kind {
                Kind::Tool => "input",
                Kind::Resource => "URI variables",
                Kind::Prompt => "arguments",
            };
            let error = Diagnostic::error(format!(
                "the {what} of the {} `{}` must be a JSON object",
                definition.kind.noun(),
                definition.mcp_name
            ))
            .at(self.place(&context, &parameter.ty), "never an object")
            .help("make it a field of a struct: a client passes every value by name");
            self.program.diagnostics.push(error);
        }
        if !is_tool {
            return Signature { input, output: None, meta: None };
        }

        let returned = future_output(returned).unwrap_or(returned);
        let result = self.lower(&context, returned);
        let Some(&value) = self.arguments_of(result, "Result").and_then(<[_]>::first) else {
            let warning = Diagnostic::warning(format!(
                "the output of `{}` becomes `unknown`, as this is not a `Result`",
                definition.mcp_name
            ))
            .at(self.place(&context, returned), "")
            .help("make the handler an `async fn` that returns `Result<Output>`");
            self.warn_once(None, warning);
            return Signature { input, ..unknown };
        };
        let is_reply = matches!(self.get(self.unalias(value)), Type::External(path, ..) if path.starts_with("chapplin::"));
        let (output, meta) = match self.arguments_of(value, "Reply").filter(|_| is_reply) {
            Some(arguments) => (arguments.first().copied(), arguments.get(1).copied()),
            None => (Some(value), None),
        };
        let output = match output {
            Some(output) if handler.has_output_schema => {
                Some(match self.complete_shape(output, Direction::Output) {
                    Shape::Unknown => Shape::map(Shape::String, Shape::Unknown),
                    shape => shape,
                })
            }
            output => output.and_then(|it| self.structured_content(it)),
        };
        // A meta that is `null` is not sent.
        let meta =
            meta.map(|it| self.complete_shape(self.option_of(it).unwrap_or(it), Direction::Output));
        let meta = meta.filter(|it| it.leaves(&self.named) != [&Shape::Null]);
        if meta.as_ref().is_some_and(|it| !self.may_be_object(it)) {
            let error = Diagnostic::error(format!(
                "the meta of the tool `{}` must be a JSON object",
                definition.mcp_name
            ))
            .at(self.place(&context, returned), "its meta is never an object")
            .help("make it a field of a struct: `_meta` holds values by name");
            self.program.diagnostics.push(error);
        }
        Signature { input, output, meta }
    }

    fn function(&mut self, scope: &Context, path: &syn::Path) -> Option<(Context, syn::Signature)> {
        let arguments = self.arguments(scope, path);
        if let Some(Target::Item(id)) = self.program.resolve(scope.scope, path, Namespace::Value) {
            let item = self.program.item(id);
            let ItemKind::Function(function) = &item.kind else {
                return None;
            };
            return Some((
                self.bind(item.module, &function.sig.generics, &arguments),
                function.sig.clone(),
            ));
        }
        let (module, block, syn::ImplItem::Fn(function)) =
            self.program.associated(scope.scope, path)?
        else {
            return None;
        };
        let owner = syn::Path {
            leading_colon: None,
            segments: path.segments.iter().take(path.segments.len() - 1).cloned().collect(),
        };
        let owner = self.lower(scope, &syn::parse_quote!(#owner));
        let mut context = self.bind(module, &function.sig.generics, &arguments);
        // Which of the type's arguments the block's own parameters stand for is left to the compiler.
        context.parameters.extend(self.bind(module, &block.generics, &[]).parameters);
        context.parameters.push(("Self".into(), owner));
        Some((context, function.sig))
    }

    /// The arguments of a type of another crate with this name.
    fn arguments_of(&self, ty: TypeId, name: &str) -> Option<&[TypeId]> {
        match self.get(self.unalias(ty)) {
            Type::External(path, arguments, _) if path.rsplit("::").next() == Some(name) => {
                Some(arguments)
            }
            _ => None,
        }
    }

    fn may_be_object(&self, shape: &Shape) -> bool {
        let fits = |it| {
            matches!(
                it,
                &Shape::Object(_)
                    | Shape::Map(..)
                    | Shape::Merged(_)
                    | Shape::Unknown
                    | Shape::Custom(_)
            )
        };
        shape.leaves(&self.named).into_iter().any(fits)
    }

    fn is_unit(&self, ty: TypeId) -> bool {
        *self.get(self.unalias(ty)) == Type::Tuple(Vec::new())
    }

    /// The output rule: text has none, an object travels as it is, and all else as `{ result }`.
    fn structured_content(&mut self, ty: TypeId) -> Option<Shape> {
        let is_text = matches!(self.get(self.unalias(ty)), Type::External(path, ..) if path == "std::string::String" || path == "std::primitive::str");
        if is_text || self.is_unit(ty) {
            return None;
        }
        let shape = self.complete_shape(ty, Direction::Output);
        let is_value = self.arguments_of(ty, "Value").is_some();
        let mut inner = &shape;
        // Named types may name each other in a cycle.
        for _ in 0..self.named.len() {
            match inner {
                Shape::Named(id) if !self.is_enum(*id) => inner = &self.named[*id].shape,
                _ => break,
            }
        }
        let travels_bare = match inner {
            Shape::Object(_) | Shape::Map(..) | Shape::Merged(_) => true,
            Shape::Custom(text) => {
                text.starts_with('{') && text.ends_with('}') || text.starts_with("Record<")
            }
            // Whether it is wrapped is not known either.
            Shape::Unknown => !is_value,
            _ => false,
        };
        Some(if travels_bare { shape } else { Shape::object([("result", shape)]) })
    }

    fn is_enum(&self, named: usize) -> bool {
        let Type::Data(item, _) = self.get(TypeId(self.named[named].identity)) else {
            return false;
        };
        let reading = self.readings.get(&(*item, Direction::Output));
        reading.is_some_and(|it| matches!(**it, Reading::Derived(Container::Enum(_))))
    }
}

/// The `T` of `impl Future<Output = T>`.
fn future_output(ty: &syn::Type) -> Option<&syn::Type> {
    let syn::Type::ImplTrait(ty) = ty else {
        return None;
    };
    ty.bounds.iter().find_map(|bound| {
        let syn::TypeParamBound::Trait(bound) = bound else {
            return None;
        };
        let syn::PathArguments::AngleBracketed(list) = &bound.path.segments.last()?.arguments
        else {
            return None;
        };
        list.args.iter().find_map(|argument| match argument {
            syn::GenericArgument::AssocType(it) if it.ident == "Output" => Some(&it.ty),
            _ => None,
        })
    })
}
