//! Resources and resource templates.

use std::sync::Arc;

use rmcp::model;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::uri_template::UriTemplate;
use super::{Callback, Completions, Handler, Partial, erase, finish, normalize_uri};
use crate::pipeline::{Call, Definition, DefinitionKind, Method, Middleware, Next, Outcome};
use crate::schema::{Input, InputType, ValidationError};
use crate::{Contents, Ctx, Error, ResourceLink, Result};

/// Data that a client reads by URI. Made by [`define_resource`].
#[must_use]
pub struct Resource {
    pub(crate) listing: model::Resource,
    handler: Handler<Vec<Contents>>,
    input_type: InputType,
    /// In place of the type's, for a definition that is found at run time.
    pub(crate) input_schema: Option<serde_json::Value>,
    completions: Completions,
    definition: Definition,
    instances: Option<Callback<Vec<ResourceLink>>>,
}

/// What a resource may return: [`Contents`], or a `Vec` of them.
///
/// ```
/// # use chapplin::prelude::*;
/// async fn read(_: (), _cx: Ctx) -> Result<Contents> {
///     Ok(Contents::blob([0x89]).mime_type("image/png"))
/// }
/// let logo = define_resource("logo", "app://logo", read);
/// ```
///
/// A tool's [`Content`](crate::Content) has another shape, which clients refuse in a read. It does
/// not compile:
///
/// ```compile_fail,E0277
/// # use chapplin::prelude::*;
/// async fn read(_: (), _cx: Ctx) -> Result<Content> {
///     Ok(Content::image([0x89], "image/png"))
/// }
/// let logo = define_resource("logo", "app://logo", read);
/// ```
#[diagnostic::on_unimplemented(
    message = "a resource cannot return `{Self}`",
    note = "return `Contents::text(…)`, `Contents::json(…)` or `Contents::blob(…)`"
)]
pub trait ResourceOutput: Sized + 'static {
    #[doc(hidden)]
    fn erase(self) -> Result<Vec<Contents>>;
}

impl ResourceOutput for Contents {
    fn erase(self) -> Result<Vec<Contents>> {
        Ok(vec![self])
    }
}

impl ResourceOutput for Vec<Contents> {
    fn erase(self) -> Result<Vec<Contents>> {
        Ok(self)
    }
}

impl<O: ResourceOutput> super::Erase<Vec<Contents>> for O {
    fn into_erased(self) -> Result<Vec<Contents>> {
        self.erase()
    }
}

/// Defines the resource `name` at `uri`, read by an `async fn(Variables, Ctx) -> Result<Contents>`.
///
/// A URI with `{name}` (one segment), `{+name}` (several) or a final `{?a,b}` (a query) is a template,
/// and `Variables` is a struct of them. Otherwise it is `()`.
///
/// Variables are percent-decoded, so any of them may hold `/` or `..`: never use one as a path unchecked.
pub fn define_resource<V, O, E, Fut>(
    name: impl Into<String>,
    uri: impl Into<String>,
    handler: impl Fn(V, Ctx) -> Fut + Send + Sync + 'static,
) -> Resource
where
    V: DeserializeOwned + JsonSchema,
    O: ResourceOutput,
    E: Into<Error>,
    Fut: Future<Output = Result<O, E>> + Send + 'static,
{
    Resource::new(name.into(), uri.into(), erase(handler), InputType::of::<V>())
}

described!(Resource);

impl Resource {
    fn new(
        name: String,
        uri: String,
        handler: Handler<Vec<Contents>>,
        input_type: InputType,
    ) -> Self {
        let definition = Definition::new(DefinitionKind::Resource, &name);
        let listing = model::Resource::new(uri, name);
        Self {
            listing,
            handler,
            input_type,
            input_schema: None,
            completions: Completions::default(),
            instances: None,
            definition,
        }
    }

    /// Sets the MIME type of the list entry, and of contents that set none.
    pub fn mime_type(mut self, mime_type: impl Into<String>) -> Self {
        self.listing.mime_type = Some(mime_type.into());
        self
    }

    /// Lists a template's instances in `resources/list`. When they change, call
    /// [`Handle::resources_changed`](crate::Handle::resources_changed).
    pub fn list<E, Fut>(mut self, list: impl Fn(Ctx) -> Fut + Send + Sync + 'static) -> Self
    where
        E: Into<Error>,
        Fut: Future<Output = Result<Vec<ResourceLink>, E>> + Send + 'static,
    {
        self.instances = Some(Box::new(move |cx| {
            let work = list(cx);
            Box::pin(async move { work.await.map_err(Into::into) })
        }));
        self
    }

    /// Suggests values for a variable while the user types. Enums and booleans need no callback.
    pub fn complete<E, Fut>(
        mut self,
        variable: impl Into<String>,
        complete: impl Fn(Partial, Ctx) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        E: Into<Error>,
        Fut: Future<Output = Result<Vec<String>, E>> + Send + 'static,
    {
        self.completions.add(variable.into(), complete);
        self
    }

    pub(crate) fn build(self) -> Result<ResourceEntry, String> {
        let Self { listing, handler, input_type, input_schema, completions, instances, definition } =
            self;
        let uri = &listing.uri;
        let about = |problem| format!("the resource `{}` {problem}", listing.name);
        if !uri.contains(':') {
            return Err(about(format!("needs a URI with a scheme, such as `app://{uri}`")));
        }
        let template = uri.contains(['{', '}']).then(|| UriTemplate::parse(uri)).transpose();
        let template =
            template.map_err(|why| about(format!("has a broken URI template: {why}")))?;
        if template.is_none() && instances.is_some() {
            return Err(about(format!("lists instances, but `{uri}` has no variables")));
        }
        let input =
            input_schema.map_or_else(|| Input::of(input_type), Input::written).map_err(about)?;
        let definition = finish(definition).map_err(about)?;
        completions.check(&input).map_err(about)?;

        let given = template.as_ref().map_or(&[][..], UriTemplate::path_variables);
        if let Some((field, _)) =
            input.fields().find(|(f, _)| input.requires(f) && !given.contains(f))
        {
            return Err(about(format!("requires `{field}`, but `{uri}` has no `{{{field}}}`")));
        }
        let mut variables = template.iter().flat_map(UriTemplate::variables);
        if input.fields().next().is_some()
            && let Some(unused) = variables.find(|name| input.field(name).is_none())
        {
            return Err(about(format!(
                "has `{unused}` in its URI, but no such field in its input"
            )));
        }
        drop(variables);
        let normal_uri = normalize_uri(uri);
        Ok(ResourceEntry {
            listing,
            normal_uri,
            template,
            handler,
            input,
            completions,
            instances,
            definition,
        })
    }
}

/// A resource that is ready to be listed and read.
pub(crate) struct ResourceEntry {
    /// For a template, `uri` is the template.
    pub listing: model::Resource,
    pub normal_uri: String,
    pub template: Option<UriTemplate>,
    handler: Handler<Vec<Contents>>,
    pub input: Input,
    pub completions: Completions,
    pub definition: Arc<Definition>,
    instances: Option<Callback<Vec<ResourceLink>>>,
}

impl ResourceEntry {
    pub fn template_listing(&self) -> model::ResourceTemplate {
        let listing = self.listing.clone();
        let mut template = model::ResourceTemplate::new(listing.uri, listing.name);
        template.title = listing.title;
        template.description = listing.description;
        template.mime_type = listing.mime_type;
        template.icons = listing.icons;
        template.meta = listing.meta;
        template
    }

    /// What `resources/list` shows for this definition.
    pub async fn listings(&self, cx: &Ctx) -> Result<Vec<model::Resource>> {
        if self.template.is_none() {
            return Ok(vec![self.listing.clone()]);
        }
        // The instances are data, which the scopes guard.
        let allowed = cx.require_access(&self.definition).is_ok();
        let Some(instances) = self.instances.as_ref().filter(|_| allowed) else {
            return Ok(Vec::new());
        };
        let listings = instances(cx.clone()).await?.into_iter().map(|ResourceLink(mut listing)| {
            listing.mime_type = listing.mime_type.or_else(|| self.listing.mime_type.clone());
            listing
        });
        Ok(listings.collect())
    }
}

impl Middleware for ResourceEntry {
    async fn handle(&self, call: Call, _: Next) -> Result<Outcome> {
        let Call { cx, method, name: uri, arguments: variables, .. } = call;
        cx.require_access(&self.definition)?;
        if method == Method::Subscribe {
            return Ok(Outcome::Subscribed);
        }
        // A URI whose variables do not parse names nothing.
        let malformed = |error: ValidationError| {
            Error::not_found(format_args!("no resource is at {uri}: {}", error.about("variable")))
        };
        let input = self.input.accept(variables).map_err(malformed)?;
        let contents = (self.handler)(input, cx)
            .map_err(|error| malformed(self.input.explain(error)))?
            .await?;
        let mime_type = self.listing.mime_type.as_deref();
        // The protocol has no empty resource.
        if contents.is_empty() {
            return Err(Error::not_found(format_args!("no resource is at {uri}")));
        }
        Ok(Outcome::Resource(contents.into_iter().map(|it| it.or(&uri, mime_type)).collect()))
    }
}
