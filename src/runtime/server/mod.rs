//! The server, as a builder.

mod hooks;

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, Route};
use rmcp::model::{Implementation, RequestStateCodec, ServerConfig};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use tower_layer::Layer;
use tower_service::Service;

use crate::auth::Authenticator;
use crate::budget::{Budget, Quota};
use crate::call::Shared;
use crate::define::Callback;
use crate::engine::{Engine, Filter, Tasks};
#[cfg(not(without = "search"))]
use crate::engine::{Searched, search_tools};
#[cfg(not(without = "skills"))]
use crate::engine::{SkillFile, define_skill};
use crate::error::Expose;
use crate::handle::OwnHandle;
use crate::observe::{self, LogLayer, Metrics};
use crate::pipeline::{self, ResultLimit};
use crate::serve::{self, Hosting};
use crate::testing::TestClient;
use crate::{
    Ctx, Error, Handle, Icon, Options, Policy, Prompt, Resource, ServerError, States, Tool,
    Verifier,
};

/// An MCP server: its definitions, its state, and what surrounds it over HTTP.
///
/// The builder methods cannot fail. What is wrong with the definitions is reported, all at once, when
/// the server starts.
#[must_use]
pub struct Server {
    identity: Implementation,
    instructions: Option<String>,
    handle: Handle,
    states: States,
    /// The types that handlers ask [`Ctx::state`] for, each with a file that does.
    needed_states: Vec<(&'static str, &'static str)>,
    middleware: Vec<pipeline::Layer>,
    filters: Vec<Filter>,
    exposed: Vec<Expose>,
    policy: Policy,
    log_layers: Vec<LogLayer>,
    before_tools_list: Option<Callback<()>>,
    #[cfg(not(without = "search"))]
    has_search: bool,
    #[cfg(not(without = "skills"))]
    skills: Vec<rmcp::model::Skill>,
    #[cfg(feature = "proxy")]
    proxies: Vec<Arc<crate::proxy::Proxy>>,
    page_size: usize,
    hosting: Hosting,
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl Server {
    /// A server with no definitions. Clients see its name and version.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            identity: Implementation::new(name, version),
            instructions: None,
            handle: Handle::new(),
            states: States::default(),
            needed_states: Vec::new(),
            middleware: Vec::new(),
            filters: Vec::new(),
            exposed: Vec::new(),
            policy: Policy::default(),
            log_layers: Vec::new(),
            before_tools_list: None,
            #[cfg(not(without = "search"))]
            has_search: false,
            #[cfg(not(without = "skills"))]
            skills: Vec::new(),
            #[cfg(feature = "proxy")]
            proxies: Vec::new(),
            page_size: 1000,
            hosting: Hosting::default(),
            errors: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Sets the name that people see.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.identity.title = Some(title.into());
        self
    }

    /// Tells people what the server is for.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.identity.description = Some(description.into());
        self
    }

    /// Adds an icon.
    pub fn icon(mut self, icon: impl Into<Icon>) -> Self {
        self.identity.icons.get_or_insert_default().push(icon.into().0);
        self
    }

    /// Tells the model how to use the server.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.instructions = Some(instructions.into());
        self
    }

    /// Shares a value with all handlers, which get it by its type from [`Ctx::state`], and with
    /// routes, which take a [`ServerState`](crate::ServerState). A second value of the same type
    /// replaces the first.
    pub fn state<T: Send + Sync + 'static>(mut self, state: T) -> Self {
        self.states.insert(state);
        self
    }

    /// Warns at start if no state has this type. `chapplin gen` writes these calls.
    #[doc(hidden)]
    pub fn needs_state(mut self, type_name: &'static str, file: &'static str) -> Self {
        self.needed_states.push((type_name, file));
        self
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: Tool) -> Self {
        let added = tool.build(&mut self.warnings).and_then(|entry| {
            let twin = self.handle.write().tools.insert(entry.name().to_owned(), Arc::new(entry));
            twin.map_or(Ok(()), |twin| Err(named_twice("tools", twin.name())))
        });
        self.errors.extend(added.err());
        self
    }

    /// Adds a resource or a template.
    pub fn resource(mut self, resource: Resource) -> Self {
        let added = resource.build().and_then(|entry| {
            let mut definitions = self.handle.write();
            if definitions.resources.contains_key(&entry.listing.name) {
                return Err(named_twice("resources", &entry.listing.name));
            }
            definitions.insert_resource(entry).map(drop)
        });
        self.errors.extend(added.err());
        self
    }

    /// Adds a prompt.
    pub fn prompt(mut self, prompt: Prompt) -> Self {
        let added = prompt.build().and_then(|entry| {
            let twin =
                self.handle.write().prompts.insert(entry.listing.name.clone(), Arc::new(entry));
            twin.map_or(Ok(()), |twin| Err(named_twice("prompts", &twin.listing.name)))
        });
        self.errors.extend(added.err());
        self
    }

    /// Adds a skill. `chapplin gen` writes this call for each folder of `skills/`.
    #[doc(hidden)]
    #[cfg(not(without = "skills"))]
    pub fn skill(mut self, frontmatter: &str, files: &[SkillFile]) -> Self {
        match define_skill(frontmatter, files) {
            Ok((skill, resources)) => {
                self.skills.push(skill);
                self = resources.into_iter().fold(self, Self::resource);
            }
            Err(error) => self.errors.push(format!("a skill's frontmatter is not valid: {error}")),
        }
        self
    }

    /// Lists only the tools [tagged](Tool::tag) `pinned`, with `search_tools` and `call_tool` for the
    /// rest. It is for a server with more tools than a host takes.
    #[cfg(not(without = "search"))]
    pub fn search_tools(self) -> Self {
        search_tools()
            .into_iter()
            .fold(Self { has_search: true, ..self }.state(Searched::new()), Self::tool)
    }

    /// Offers another server's tools, resources, prompts and views, behind this one's authentication,
    /// filters and middleware. Its tool `read` becomes `PREFIX_read`, and its `app://notes` becomes
    /// `app://PREFIX/notes`. With an empty prefix, both stay as they are.
    ///
    /// ```no_run
    /// use chapplin::{Server, Upstream};
    ///
    /// let server = Server::new("gateway", "1.0.0")
    ///     .proxy("files", Upstream::command("npx", ["some-server"]))
    ///     .proxy("wiki", Upstream::http("https://wiki.example.com/mcp").scopes(["wiki"]));
    /// ```
    #[cfg(feature = "proxy")]
    pub fn proxy(mut self, prefix: &str, upstream: crate::Upstream) -> Self {
        match crate::proxy::Proxy::new(prefix, upstream, &self.proxies) {
            Ok(proxy) => self.proxies.push(Arc::new(proxy)),
            Err(problem) => self.errors.push(format!("the upstream `{prefix}` {problem}")),
        }
        self
    }

    /// The handle that adds and removes definitions while the server runs.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Runs `prepare` before each `tools/list`, and before a call to an unknown tool is refused.
    ///
    /// Many hosts list only once. A server that discovers its tools can wait here, briefly, until it
    /// has them.
    pub fn before_tools_list<Fut>(
        mut self,
        prepare: impl Fn(Ctx) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = ()> + Send + 'static,
    {
        self.before_tools_list = Some(Box::new(move |cx| {
            let work = prepare(cx);
            Box::pin(async move {
                work.await;
                Ok::<_, Error>(())
            })
        }));
        self
    }

    /// Sets how many entries a page of a list holds. The default is 1,000, because some hosts read
    /// only the first page.
    pub fn page_size(mut self, entries: usize) -> Self {
        self.page_size = entries.max(1);
        self
    }

    /// Has every HTTP request to `/mcp` verified. Handlers get the caller from [`Ctx::identity`].
    ///
    /// It does not cover your own routes, nor stdio, where the caller is whoever started the process.
    pub fn authenticate(mut self, verifier: impl Verifier) -> Self {
        self.hosting.verifier = Some(Arc::new(Authenticator::new(verifier)));
        self
    }

    /// Serves an axum route beside `/mcp`, behind the same Host and Origin checks. For a probe, which
    /// sends neither, see [`Server::readiness`].
    ///
    /// # Panics
    ///
    /// As axum's `Router::route` does, if the path is malformed or routed twice.
    pub fn route(mut self, path: &str, route: MethodRouter) -> Self {
        if path == crate::MCP_PATH || path == serve::HEALTH_PATH {
            self.errors.push(taken_route(path));
        } else {
            self.hosting.paths.push(path.to_owned());
            self.hosting.routes = self.hosting.routes.route(path, route);
        }
        self
    }

    /// Wraps `/mcp` and every [route](Server::route) in a tower layer. It runs after the Host and
    /// Origin checks and before authentication. The layer added last runs first.
    pub fn layer<L>(mut self, layer: L) -> Self
    where
        L: Layer<Route> + Clone + Send + Sync + 'static,
        L::Service: Service<Request> + Clone + Send + Sync + 'static,
        <L::Service as Service<Request>>::Response: IntoResponse + 'static,
        <L::Service as Service<Request>>::Error: Into<Infallible> + 'static,
        <L::Service as Service<Request>>::Future: Send + 'static,
    {
        self.hosting.layers.push(Box::new(|router| router.layer(layer)));
        self
    }

    /// Serves your own axum app, made from this server's router: `.mount(|mcp| app.merge(mcp))`.
    ///
    /// Unlike serving [`Server::router`] yourself, this keeps the flags, the variables and the clean
    /// shutdown, so `chapplin dev` works. The app's own routes get no Host or Origin check.
    pub fn mount(mut self, app: impl FnOnce(Router) -> Router + Send + 'static) -> Self {
        self.hosting.mount = Some(Box::new(app));
        self
    }

    /// Serves as the command line and the environment say, until a signal ends it.
    ///
    /// For `--help`, or a flag that it does not know, it prints and exits.
    pub async fn run(self) -> Result<(), ServerError> {
        self.serve(Options::default().read_env()?.read_args()).await
    }

    /// Serves as `options` say, until a signal ends it. It does not look at the command line.
    pub async fn serve(self, options: Options) -> Result<(), ServerError> {
        self.start(options)?.await
    }

    /// The body of an `async fn` is compiled in the crate that awaits it. Behind this box, the transports
    /// are compiled here, and not with each edit of a user's crate.
    fn start(mut self, options: Options) -> Result<Serving, ServerError> {
        observe::start_logging(
            &options,
            &self.identity.name,
            std::mem::take(&mut self.log_layers),
        )?;
        let (engine, hosting) = self.finish(options)?;
        Ok(Box::pin(serve::serve(engine, hosting)))
    }

    /// The routes, for an axum app that you serve yourself. Limits, allowed hosts and the secret come
    /// from the environment.
    pub fn router(self) -> Result<Router, ServerError> {
        self.router_with(Options::default().read_env()?)
    }

    /// [`Server::router`], with these options.
    pub fn router_with(self, options: Options) -> Result<Router, ServerError> {
        let (engine, hosting) = self.finish(options)?;
        serve::router(engine, hosting)
    }

    /// A client that calls this server in process, through the same checks as a real one.
    pub fn test_client(self) -> TestClient {
        // `call_tool` gives the result, however long it takes.
        self.test_client_with(Options::default().inline_time(std::time::Duration::MAX))
    }

    /// [`Server::test_client`], with these limits and this store.
    pub fn test_client_with(self, options: Options) -> TestClient {
        let finished = self.finish(options);
        TestClient::new(finished.map(|(engine, hosting)| (engine, hosting.verifier)))
    }

    fn finish(mut self, options: Options) -> Result<(Arc<Engine>, Hosting), ServerError> {
        if !self.hosting.readiness.is_empty() && self.hosting.has_route(serve::READINESS_PATH) {
            self.errors.push(taken_route(serve::READINESS_PATH));
        }
        if !self.errors.is_empty() {
            return Err(ServerError::new(self.errors.join("\n")));
        }
        self.warn();
        #[cfg(not(without = "tasks"))]
        self.handle.write().task_tools.replace(crate::engine::task_tools);
        self.handle.write().add_task_tools()?;
        // A 2025 session cannot gain capabilities later, so all are declared from the start.
        let mut capabilities = json!({
            "tools": { "listChanged": true },
            "resources": { "listChanged": true, "subscribe": true },
            "prompts": { "listChanged": true },
            "completions": {},
            "logging": {},
            "extensions": { "io.modelcontextprotocol/ui": {}, "io.modelcontextprotocol/tasks": {} },
        });
        #[cfg(not(without = "skills"))]
        if !self.skills.is_empty() {
            capabilities["extensions"][rmcp::model::SKILLS_EXTENSION_ID] =
                json!({ "directoryRead": true });
        }
        let capabilities = serde_json::from_value(capabilities)
            .map_err(|error| ServerError::new(error.to_string()))?;
        if options.store.is_some() && tokio::runtime::Handle::try_current().is_err() {
            return Err(ServerError::new(
                "a server with a store must be made inside a tokio runtime",
            ));
        }
        let store = options
            .open_store(&self.identity.name)
            .map_err(|error| ServerError::new(error.to_string()))?;
        let mut info = ServerConfig::new(capabilities).with_server_info(self.identity);
        info.instructions = self.instructions;

        let secret = options
            .secret
            .clone()
            .unwrap_or_else(|| crate::random_token() + &crate::random_token());
        let codec = RequestStateCodec::try_new(secret).map_err(|_| {
            ServerError::new(
                "CHAPPLIN_SECRET needs at least 32 bytes: make one with `openssl rand -hex 32`",
            )
        })?;
        self.states.insert(OwnHandle(self.handle.clone()));
        let tasks = Arc::new(Tasks::new(store.clone(), &options));
        self.states.insert(tasks.clone());
        #[cfg(feature = "proxy")]
        let startup = crate::proxy::start(self.proxies, &self.handle, &mut self.states);
        #[cfg(not(feature = "proxy"))]
        let startup = None;
        let shared = Shared {
            states: self.states,
            codec,
            budget: Budget::new(&options),
            store,
            spawned: Quota::new("tasks", "", usize::MAX),
            closing: CancellationToken::new(),
        };
        if self.policy.check_outputs {
            self.middleware.insert(0, Arc::new(ResultLimit::bytes(100_000).only_warn()));
        }
        self.hosting.metrics = options.metrics_port.map(|_| Arc::new(Metrics::default()));
        let engine = Engine {
            info,
            handle: self.handle,
            shared: Arc::new(shared),
            tasks,
            observers: observe::observers(&options, self.hosting.metrics.as_ref()),
            middleware: self.middleware,
            filters: self.filters,
            exposed: self.exposed.into(),
            before_tools_list: self.before_tools_list,
            startup,
            #[cfg(not(without = "search"))]
            has_search: self.has_search,
            #[cfg(not(without = "skills"))]
            skills: self.skills,
            page_size: self.page_size,
            policy: self.policy,
            options,
        };
        let engine = Arc::new(engine);
        #[cfg(not(without = "search"))]
        if let Ok(searched) = engine.shared.states.get::<Searched>() {
            searched.get_or_init(|| Arc::downgrade(&engine));
        }
        #[cfg(not(without = "tasks"))]
        engine.start_recovery();
        #[cfg(feature = "postgres")]
        engine.relay_changes();
        Ok((engine, self.hosting))
    }

    fn warn(&self) {
        for warning in &self.warnings {
            tracing::warn!("{warning}");
        }
        for (name, file) in
            self.needed_states.iter().filter(|(it, _)| !self.states.has_type_named(it))
        {
            tracing::warn!("{file} will fail: {}", self.states.missing(name));
        }
        for (name, tool) in &self.handle.read().tools {
            if self.policy.check_outputs && tool.view.as_ref().is_some_and(|view| view.has_frames())
            {
                tracing::warn!(
                    "the tool `{name}` declares frame domains for its view, but some hosts refuse all frames"
                );
            }
        }
    }
}

type Serving = futures::future::BoxFuture<'static, Result<(), ServerError>>;

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Server").field(&self.identity.name).finish()
    }
}

fn taken_route(path: &str) -> String {
    format!("the route `{path}` is the server's own: choose another, or see `Server::readiness`")
}

fn named_twice(kind: &str, name: &str) -> String {
    format!("two {kind} are named `{name}`: rename one")
}
