//! The state that a handler cannot succeed without, for a warning when the server starts.
//!
//! A false warning is worse than none. So this counts a `cx.state::<T>()` only where its error ends the
//! call, where every successful call passes, and where `T` has the same name in every build.

use std::collections::{BTreeSet, HashSet};

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Expr, Pat, Stmt, Type};

use crate::codegen::rust::{ItemId, ItemKind, ModuleId, Namespace, Program, Target, name_of};

/// Another crate's type may be an alias, as `sqlx::PgPool` is. These are not.
const KNOWN_TYPES: [&str; 15] = [
    "std::boxed::Box",
    "std::collections::BTreeMap",
    "std::collections::HashMap",
    "std::collections::HashSet",
    "std::path::PathBuf",
    "std::string::String",
    "std::sync::Arc",
    "std::sync::Mutex",
    "std::sync::RwLock",
    "std::vec::Vec",
    "reqwest::Client",
    "sqlx::Pool",
    "tokio::sync::Mutex",
    "tokio::sync::RwLock",
    "tokio::sync::Semaphore",
];
const SQLX_POOLS: [&str; 3] = ["sqlx::MySqlPool", "sqlx::PgPool", "sqlx::SqlitePool"];
/// These evaluate every argument.
const PLAIN_MACROS: [&str; 4] = ["format", "vec", "write", "writeln"];

/// The names of the types, such as `Mutex<Notes>`.
pub fn needed(program: &mut Program, scope: ModuleId, handler: &Expr) -> BTreeSet<String> {
    let mut search = Search { program, seen: HashSet::new(), types: BTreeSet::new() };
    if let Expr::Path(name) = handler {
        search.function(scope, &name.path, 1);
    }
    search.types
}

struct Search<'a, 'p> {
    program: &'a mut Program<'p>,
    seen: HashSet<ItemId>,
    types: BTreeSet<String>,
}

impl Search<'_, '_> {
    /// Reads the function whose parameter at `position` is the `Ctx`.
    fn function(&mut self, scope: ModuleId, path: &syn::Path, position: usize) {
        let Some(Target::Item(id)) =
            self.program.resolve_for_every_build(scope, path, Namespace::Value)
        else {
            return;
        };
        let item = self.program.item(id);
        let ItemKind::Function(syn::ItemFn { sig, block, .. }) = &item.kind else { return };
        let Some(syn::FnArg::Typed(cx)) = sig.inputs.get(position) else { return };
        let (Pat::Ident(cx), true) = (&*cx.pat, self.seen.insert(id)) else { return };
        let mut body = Body { cx: &cx.ident, types: Vec::new(), callees: Vec::new(), ended: false };
        body.visit_block(block);
        if let Some(Stmt::Expr(last, None)) = block.stmts.last() {
            body.must_succeed(last, None);
        }
        if body.types.is_empty() && body.callees.is_empty() {
            return;
        }
        let scope = self.program.block(item.module, block);
        for ty in &body.types {
            let name = self.type_name(scope, &sig.generics, ty, &mut HashSet::new());
            self.types.extend(name);
        }
        for (path, position) in &body.callees {
            self.function(scope, path, *position);
        }
    }

    fn type_name(
        &mut self,
        scope: ModuleId,
        generics: &syn::Generics,
        ty: &Type,
        aliases: &mut HashSet<ItemId>,
    ) -> Option<String> {
        let Type::Path(syn::TypePath { qself: None, path, .. }) = ty else { return None };
        let first = &path.segments.first()?.ident;
        if generics.type_params().any(|it| it.ident == *first) {
            return None;
        }
        let name = match self.program.resolve_for_every_build(scope, path, Namespace::Type)? {
            Target::External(path) if SQLX_POOLS.contains(&&*path) => "Pool".to_owned(),
            Target::External(path) if KNOWN_TYPES.contains(&&*path) => {
                path.rsplit("::").next()?.to_owned()
            }
            Target::Item(id) => match &self.program.item(id).kind {
                ItemKind::Data(data) => name_of(&data.ident),
                ItemKind::Alias(alias) if aliases.insert(id) => {
                    let module = self.program.item(id).module;
                    return self.type_name(module, &alias.generics, &alias.ty, aliases);
                }
                _ => return None,
            },
            _ => return None,
        };
        let arguments = &path.segments.last()?.arguments;
        let text = arguments.span().source_text().filter(|_| !arguments.is_none());
        Some(name + &Vec::from_iter(text.unwrap_or_default().split_whitespace()).join(" "))
    }
}

/// Visits what every successful run of a function evaluates.
struct Body<'a> {
    cx: &'a syn::Ident,
    types: Vec<Type>,
    /// The functions that are given the `Ctx`, and at which position.
    callees: Vec<(syn::Path, usize)>,
    /// The function may have returned by now, or its names may mean something else.
    ended: bool,
}

impl Body<'_> {
    /// Notes a `Result` whose error ends the call. `expected` is the type that a `let` gives its value.
    fn must_succeed(&mut self, result: &Expr, expected: Option<&Type>) {
        match result {
            _ if self.ended => {}
            Expr::Await(it) => self.must_succeed(&it.base, None),
            Expr::MethodCall(call) if call.method == "state" && self.is_cx(&call.receiver) => {
                match (call.turbofish.as_ref().and_then(|it| it.args.first()), expected) {
                    (Some(syn::GenericArgument::Type(ty)), _) => self.types.push(ty.clone()),
                    (None, Some(Type::Reference(it))) => self.types.push((*it.elem).clone()),
                    _ => {}
                }
            }
            Expr::Call(call) => {
                if let Expr::Path(syn::ExprPath { qself: None, path, .. }) = &*call.func
                    && let Some(position) = call.args.iter().position(|it| self.is_cx(it))
                {
                    self.callees.push((path.clone(), position));
                }
            }
            _ => {}
        }
    }

    fn is_cx(&self, expression: &Expr) -> bool {
        match expression {
            Expr::Path(it) => it.path.is_ident(self.cx),
            Expr::Reference(it) => self.is_cx(&it.expr),
            Expr::MethodCall(it) => it.method == "clone" && self.is_cx(&it.receiver),
            _ => false,
        }
    }
}

impl Visit<'_> for Body<'_> {
    fn visit_block(&mut self, block: &syn::Block) {
        for statement in &block.stmts {
            let mut doubts = Doubts { cx: self.cx, has_cfg: false, ends: false };
            doubts.visit_stmt(statement);
            if !doubts.has_cfg && !matches!(statement, Stmt::Item(_)) {
                self.visit_stmt(statement);
            }
            self.ended |= doubts.ends;
        }
    }

    fn visit_local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else { return };
        match (&local.pat, &*init.expr) {
            (Pat::Type(typed), Expr::Try(it)) => {
                self.visit_expr(&it.expr);
                self.must_succeed(&it.expr, Some(&typed.ty));
            }
            _ => self.visit_expr(&init.expr),
        }
    }

    fn visit_expr(&mut self, expression: &Expr) {
        match expression {
            Expr::Try(it) => {
                self.visit_expr(&it.expr);
                self.must_succeed(&it.expr, None);
            }
            Expr::MethodCall(it) if it.method == "unwrap" || it.method == "expect" => {
                self.visit_expr(&it.receiver);
                self.must_succeed(&it.receiver, None);
            }
            Expr::If(it) => self.visit_expr(&it.cond),
            Expr::Match(it) => self.visit_expr(&it.expr),
            Expr::While(it) => self.visit_expr(&it.cond),
            Expr::ForLoop(it) => self.visit_expr(&it.expr),
            Expr::Binary(it) if matches!(it.op, syn::BinOp::And(_) | syn::BinOp::Or(_)) => {
                self.visit_expr(&it.left);
            }
            // An inner block's items would shadow the names that are looked up.
            Expr::Block(it) if it.block.stmts.iter().any(|it| matches!(it, Stmt::Item(_))) => {}
            Expr::Block(syn::ExprBlock { label: Some(_), .. })
            | Expr::Async(_)
            | Expr::Closure(_)
            | Expr::Loop(_) => {}
            _ => visit::visit_expr(self, expression),
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if PLAIN_MACROS.iter().any(|name| call.path.is_ident(name)) {
            let arguments = Punctuated::<Expr, syn::Token![,]>::parse_terminated;
            for argument in call.parse_body_with(arguments).into_iter().flatten() {
                self.visit_expr(&argument);
            }
        }
    }
}

/// What in a statement keeps it, or those after it, from counting.
struct Doubts<'a> {
    cx: &'a syn::Ident,
    has_cfg: bool,
    ends: bool,
}

impl Visit<'_> for Doubts<'_> {
    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.has_cfg |= attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr");
    }

    fn visit_expr_return(&mut self, early: &syn::ExprReturn) {
        self.ends |= !matches!(early.expr.as_deref(), Some(Expr::Call(call))
            if matches!(&*call.func, Expr::Path(it) if it.path.is_ident("Err")));
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.ends |= call.tokens.to_string().contains("return ");
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.ends |= pattern.ident == *self.cx;
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}
