//! Finding the `define_*` calls that a function makes, itself or through the functions it calls.

use std::collections::{BTreeSet, HashSet};

use syn::visit::{self, Visit};

use crate::codegen::model::Kind;
use crate::codegen::rust::cfg::{self, Presence};
use crate::codegen::rust::{ItemId, ItemKind, ModuleId, Namespace, Program, Target, name_of};

/// A call of `define_*`.
pub struct Call {
    /// `None` for `define_app`.
    pub kind: Option<Kind>,
    pub scope: ModuleId,
    pub syntax: syn::ExprCall,
    /// The parameters and variables of the function around it, which shadow items of the same name.
    pub variables: HashSet<String>,
}

#[derive(Default)]
pub struct Found {
    pub calls: Vec<Call>,
    /// The argument of each `.description(…)`.
    pub descriptions: Vec<(ModuleId, syn::Expr)>,
    /// Whether `.output_schema(…)` is called.
    pub has_output_schema: bool,
    /// Whether `.read_only()` is called, and `.destructive(…)` does not take that back.
    pub is_read_only: bool,
    /// The functions that were searched.
    pub functions: HashSet<ItemId>,
}

/// Searches a function, and with `follow` the functions that it calls.
pub fn search(program: &mut Program, function: ItemId, follow: bool) -> Found {
    let mut found = Found::default();
    let mut queue = vec![function];
    let mut has_changes = false;
    while let Some(id) = queue.pop() {
        let item = program.item(id);
        let (ItemKind::Function(function), true) = (&item.kind, found.functions.insert(id)) else {
            continue;
        };
        let features = program.features(item.module).clone();
        let mut body = Body {
            features: &features,
            calls: Vec::new(),
            methods: Vec::new(),
            variables: HashSet::new(),
        };
        body.visit_signature(&function.sig);
        body.visit_block(&function.block);
        let scope = program.block(item.module, &function.block);
        let arguments = |method: &'static str| {
            body.methods
                .iter()
                .filter(move |it| it.method == method)
                .filter_map(|it| it.args.first())
        };
        found.descriptions.extend(arguments("description").map(|it| (scope, it.clone())));
        found.has_output_schema |= arguments("output_schema").next().is_some();
        found.is_read_only |=
            body.methods.iter().any(|it| it.method == "read_only" && it.args.is_empty());
        has_changes |= arguments("destructive").next().is_some();
        for (path, syntax) in body.calls {
            let name = path.segments.last().map(|it| name_of(&it.ident)).unwrap_or_default();
            if path.get_ident().is_some() && body.variables.contains(&name) {
                continue;
            }
            let name = match program.resolve(scope, path, Namespace::Value) {
                Some(Target::External(path)) if path.starts_with("chapplin::") => {
                    path.rsplit("::").next().unwrap_or_default().to_owned()
                }
                // A missing import is for rustc to explain.
                None => name,
                Some(Target::Item(callee)) if follow => {
                    queue.push(callee);
                    continue;
                }
                Some(_) => continue,
            };
            let kind = Kind::ALL
                .into_iter()
                .find(|kind| name.strip_prefix("define_") == Some(kind.noun()));
            if kind.is_some() || name == "define_app" {
                found.calls.push(Call {
                    kind,
                    scope,
                    syntax: syntax.clone(),
                    variables: body.variables.clone(),
                });
            }
        }
    }
    found.is_read_only &= !has_changes;
    found
}

/// Whether the function's body uses `name` as a path.
pub fn mentions(function: &syn::ItemFn, name: &syn::Ident) -> bool {
    struct Search<'a>(&'a syn::Ident, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_path(&mut self, path: &syn::Path) {
            self.1 |= path.segments.last().is_some_and(|last| last.ident == *self.0);
        }
    }
    let mut search = Search(name, false);
    search.visit_block(&function.block);
    search.1
}

struct Body<'a> {
    features: &'a BTreeSet<String>,
    calls: Vec<(&'a syn::Path, &'a syn::ExprCall)>,
    methods: Vec<&'a syn::ExprMethodCall>,
    variables: HashSet<String>,
}

impl<'a> Visit<'a> for Body<'a> {
    fn visit_stmt(&mut self, statement: &'a syn::Stmt) {
        let attributes = match statement {
            syn::Stmt::Item(_) => return,
            syn::Stmt::Local(local) => &local.attrs[..],
            syn::Stmt::Expr(syn::Expr::Assign(it), _) => &it.attrs,
            syn::Stmt::Expr(syn::Expr::Block(it), _) => &it.attrs,
            syn::Stmt::Expr(syn::Expr::Call(it), _) => &it.attrs,
            syn::Stmt::Expr(syn::Expr::If(it), _) => &it.attrs,
            syn::Stmt::Expr(syn::Expr::MethodCall(it), _) => &it.attrs,
            syn::Stmt::Expr(syn::Expr::Return(it), _) => &it.attrs,
            _ => &[],
        };
        if cfg::presence(attributes, self.features) < Presence::Off {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_expr_call(&mut self, call: &'a syn::ExprCall) {
        if let syn::Expr::Path(function) = &*call.func {
            self.calls.push((&function.path, call));
        }
        visit::visit_expr_call(self, call);
    }

    fn visit_expr_method_call(&mut self, call: &'a syn::ExprMethodCall) {
        visit::visit_expr_method_call(self, call);
        self.methods.push(call);
    }

    fn visit_pat_ident(&mut self, pattern: &'a syn::PatIdent) {
        self.variables.insert(name_of(&pattern.ident));
    }
}
