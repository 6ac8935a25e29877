//! The values of constants, and the functions and constants of `impl` blocks.

use std::rc::Rc;

use super::{ItemId, ItemKind, ModuleId, Namespace, Program, Target, name_of};

/// Constants may name each other in a cycle.
const MAX_STEPS: usize = 64;

impl Program<'_> {
    /// The value of a string literal, or of a `const` that is one.
    pub fn constant_text(&mut self, scope: ModuleId, expression: &syn::Expr) -> Option<String> {
        match self.literal(scope, expression, MAX_STEPS)? {
            syn::Lit::Str(text) => Some(text.value()),
            _ => None,
        }
    }

    pub fn constant_number(&mut self, scope: ModuleId, expression: &syn::Expr) -> Option<usize> {
        match self.literal(scope, expression, MAX_STEPS)? {
            syn::Lit::Int(number) => number.base10_parse().ok(),
            _ => None,
        }
    }

    /// What `Type::name` is, with the block that holds it and the module of that block.
    pub fn associated(
        &mut self,
        scope: ModuleId,
        path: &syn::Path,
    ) -> Option<(ModuleId, Rc<syn::ItemImpl>, syn::ImplItem)> {
        let mut names: Vec<_> = path.segments.iter().map(|it| name_of(&it.ident)).collect();
        let name = names.pop()?;
        let Target::Item(owner) = self.resolve_names(scope, &names, Namespace::Type)? else {
            return None;
        };
        self.impls_of(owner, scope).into_iter().find_map(|(module, block)| {
            let item = block.items.iter().find(|item| match item {
                syn::ImplItem::Const(item) => name_of(&item.ident) == name,
                syn::ImplItem::Fn(item) => name_of(&item.sig.ident) == name,
                _ => false,
            });
            Some((module, Rc::clone(&block), item?.clone()))
        })
    }

    /// The `impl` blocks of a type that are in its own module or in `scope`.
    pub fn impls_of(
        &mut self,
        owner: ItemId,
        scope: ModuleId,
    ) -> Vec<(ModuleId, Rc<syn::ItemImpl>)> {
        let mut modules = vec![self.item(owner).module, scope];
        modules.dedup();
        let mut found = Vec::new();
        for module in modules {
            for block in self.module(module).impls.clone() {
                if let syn::Type::Path(it) = &*block.self_ty
                    && self.resolve(module, &it.path, Namespace::Type) == Some(Target::Item(owner))
                {
                    found.push((module, block));
                }
            }
        }
        found
    }

    fn literal(
        &mut self,
        scope: ModuleId,
        expression: &syn::Expr,
        steps: usize,
    ) -> Option<syn::Lit> {
        let steps = steps.checked_sub(1)?;
        match expression {
            syn::Expr::Lit(it) => Some(it.lit.clone()),
            syn::Expr::Paren(it) => self.literal(scope, &it.expr, steps),
            syn::Expr::Block(it) => match &it.block.stmts[..] {
                [syn::Stmt::Expr(only, None)] => self.literal(scope, only, steps),
                _ => None,
            },
            syn::Expr::Path(it) => match self.resolve(scope, &it.path, Namespace::Value) {
                Some(Target::Item(id)) => match &*self.item(id) {
                    super::Item { module, kind: ItemKind::Constant(value), .. } => {
                        self.literal(*module, value, steps)
                    }
                    _ => None,
                },
                _ => match self.associated(scope, &it.path)? {
                    (module, _, syn::ImplItem::Const(item)) => {
                        self.literal(module, &item.expr, steps)
                    }
                    _ => None,
                },
            },
            _ => None,
        }
    }
}
