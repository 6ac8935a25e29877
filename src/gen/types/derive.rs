//! Whether serde's derive decides how a struct or an enum is serialized, and if not, what does.

use std::rc::Rc;

use syn::punctuated::Punctuated;

use super::Types;
use super::container::Container;
use super::lower::{path_text, unknown_type};
use super::{attributes, published, serde};
use crate::codegen::rust::{ItemId, ItemKind, ModuleId, Namespace, Target};
use crate::codegen::shape::{Direction, Shape};

/// Attributes that may stand before a derive and leave the item as it is, or whose effect is known.
const HARMLESS: &str = "allow automatically_derived cfg clippy deny deprecated derive diagnostic doc expect \
    forbid must_use non_exhaustive repr rustfmt serde serde_as skip_serializing_none warn";

pub enum Reading {
    Derived(Container),
    Plain(Shape),
    /// With the warning to give if its shape is needed.
    Unknown(Option<usize>),
}

impl Types<'_, '_> {
    pub fn reading(&mut self, id: ItemId, direction: Direction) -> Rc<Reading> {
        if let Some(reading) = self.readings.get(&(id, direction)) {
            return Rc::clone(reading);
        }
        let item = self.program.item(id);
        let ItemKind::Data(data) = &item.kind else {
            return Rc::new(Reading::Unknown(None));
        };
        let reading = self.read(item.module, data, direction).unwrap_or_else(|(span, reason)| {
            let path = self.program.path_of(id);
            if let Some(declared) = attributes::declared_type(&data.attrs) {
                Reading::Derived(Container::Converted(Box::new(declared)))
            } else if let Some(custom) = self.table.similar(&path, false) {
                Reading::Plain(Shape::Custom(custom))
            } else if let Some(reading) = self.published(id, data, direction) {
                reading
            } else {
                let warning = unknown_type(&path, self.program.place(item.module, span), &reason);
                Reading::Unknown(self.defer(Some(path), warning))
            }
        });
        let reading = Rc::new(reading);
        self.readings.insert((id, direction), Rc::clone(&reading));
        reading
    }

    /// What the schema says of a type whose `Serialize` or `Deserialize` cannot be read. A derived schema
    /// counts only for input: the server holds arguments to it, but nothing holds a serializer to it.
    fn published(
        &mut self,
        id: ItemId,
        data: &syn::DeriveInput,
        direction: Direction,
    ) -> Option<Reading> {
        if !attributes::derives_schema(&data.attrs) {
            return self.written_schema(id);
        }
        if direction == Direction::Output || rewriter(&data.attrs).is_some() {
            return None;
        }
        let features = self.program.features(self.program.item(id).module);
        let item = published::as_schemars_sees(&attributes::configure(data, features))?;
        serde::read(&item, direction, features).ok().map(Reading::Derived)
    }

    fn read(
        &mut self,
        module: ModuleId,
        data: &syn::DeriveInput,
        direction: Direction,
    ) -> Result<Reading, (proc_macro2::Span, String)> {
        let (wanted, as_text) = match direction {
            Direction::Input => ("Deserialize", "DeserializeFromStr"),
            Direction::Output => ("Serialize", "SerializeDisplay"),
        };
        for attribute in data.attrs.iter().filter(|it| it.path().is_ident("derive")) {
            let paths = attribute
                .parse_args_with(Punctuated::<syn::Path, syn::Token![,]>::parse_terminated);
            for path in paths.iter().flatten() {
                let name = match path.segments.last() {
                    Some(last) if last.ident == wanted => wanted.to_owned(),
                    _ => self.derive_name(module, path),
                };
                if name == as_text {
                    return Ok(Reading::Plain(Shape::String));
                } else if name.strip_suffix("_repr") == Some(wanted) {
                    return Ok(Reading::Plain(Shape::Number));
                } else if name != wanted {
                    continue;
                } else if let Some(path) = rewriter(&data.attrs) {
                    return Err((
                        syn::spanned::Spanned::span(path),
                        "this macro may change it".into(),
                    ));
                }
                let container = serde::read(data, direction, self.program.features(module));
                return container
                    .map(Reading::Derived)
                    .map_err(|error| (error.span(), error.to_string()));
            }
        }
        Err((data.ident.span(), format!("does not derive `{wanted}`")))
    }

    /// The macro's own name, whatever it is imported as.
    fn derive_name(&mut self, module: ModuleId, path: &syn::Path) -> String {
        let full = match self.program.resolve(module, path, Namespace::Type) {
            Some(Target::External(full)) => full,
            _ => path_text(path),
        };
        full.rsplit("::").next().unwrap_or_default().to_owned()
    }
}

/// An attribute macro that may change the item before its derives see it. After a derive, an attribute
/// that we do not know is that derive's own.
fn rewriter(attributes: &[syn::Attribute]) -> Option<&syn::Path> {
    let is_harmless = |path: &syn::Path| {
        path.segments.iter().any(|it| HARMLESS.split(' ').any(|name| it.ident == name))
    };
    let paths = attributes.iter().map(syn::Attribute::path);
    paths.take_while(|it| !it.is_ident("derive")).find(|it| !is_harmless(it))
}
