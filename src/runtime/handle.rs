//! A server's definitions, and the handle that changes them while it runs.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use tokio::sync::broadcast;

use crate::define::{PromptEntry, ResourceEntry, Spellings, ToolEntry, ViewEntry, normalize_uri};
use crate::pipeline::Definition;
use crate::{Ctx, Object, Prompt, Resource, ServerError, Tool};

/// Adds and removes definitions while the server runs, and tells clients about changes.
///
/// From [`Server::handle`](crate::Server::handle) or [`Ctx::server`](crate::Ctx::server). It is cheap
/// to clone. Definitions change in this process alone, and notifications also reach the clients of the
/// replicas that share a PostgreSQL store. A call that is running keeps its definition.
#[derive(Clone)]
pub struct Handle(Arc<Shared>);

struct Shared {
    definitions: RwLock<Definitions>,
    changes: broadcast::Sender<Change>,
    /// Sends a change to the other replicas.
    #[cfg(feature = "postgres")]
    relay: std::sync::OnceLock<Relay>,
}

#[cfg(feature = "postgres")]
type Relay = Box<dyn Fn(&Change) + Send + Sync>;

/// Something that listening clients may need a notification of.
#[derive(Clone)]
pub(crate) enum Change {
    /// A list changed in these definitions. With none, it is not known which, and everyone is told.
    List(List, Arc<[Arc<Definition>]>),
    /// A resource has new contents.
    Updated { uri: Arc<str>, normal_uri: Arc<str> },
    /// Other replicas' changes may have been lost.
    #[cfg_attr(not(feature = "postgres"), allow(dead_code))]
    Missed,
}

impl Change {
    pub fn updated(uri: String) -> Self {
        Self::Updated { normal_uri: normalize_uri(&uri).into(), uri: uri.into() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum List {
    Tools,
    Resources,
    Prompts,
}

/// The server's own handle, among its state. A user's `Server::state(handle)` has another type.
pub(crate) struct OwnHandle(pub Handle);

impl Ctx {
    /// The handle that adds and removes definitions, and tells clients about changes.
    pub fn server(&self) -> &Handle {
        &self.state::<OwnHandle>().expect("every server adds its handle to its state").0
    }
}

/// Each by its MCP name, which is also the order of the lists.
#[derive(Default)]
pub(crate) struct Definitions {
    pub tools: BTreeMap<String, Arc<ToolEntry>>,
    pub resources: BTreeMap<String, Arc<ResourceEntry>>,
    /// The resources again, by URI or template.
    pub uris: BTreeMap<String, Arc<ResourceEntry>>,
    pub prompts: BTreeMap<String, Arc<PromptEntry>>,
    /// Makes the tools that come with the first long-running one.
    pub task_tools: Option<fn() -> [Tool; 2]>,
    pub has_task_tools: bool,
}

impl Definitions {
    pub fn all(&self) -> Vec<Arc<Definition>> {
        let tools = self.tools.values().map(|it| &it.definition);
        let resources = self.resources.values().map(|it| &it.definition);
        tools
            .chain(resources)
            .chain(self.prompts.values().map(|it| &it.definition))
            .cloned()
            .collect()
    }

    /// Adds the task tools if some tool is long-running. They then stay, since its tasks may outlast it.
    pub fn add_task_tools(&mut self) -> Result<(), ServerError> {
        let due = !self.has_task_tools && self.tools.values().any(|tool| tool.long.is_some());
        for tool in self.task_tools.filter(|_| due).into_iter().flat_map(|make| make()) {
            let entry = build_tool(tool)?;
            let name = entry.name().to_owned();
            self.has_task_tools = true;
            if self.tools.contains_key(&name) {
                return Err(ServerError::new(format!(
                    "a server with a long-running tool has its own `{name}`: rename your tool of that name"
                )));
            }
            self.tools.insert(name, Arc::new(entry));
        }
        Ok(())
    }

    /// Gives the resource of the same name that it replaces.
    pub fn insert_resource(
        &mut self,
        entry: ResourceEntry,
    ) -> Result<Option<Arc<ResourceEntry>>, String> {
        let (name, uri) = (entry.listing.name.clone(), entry.listing.uri.clone());
        if let Some(other) = self.uris.get(&uri).filter(|other| other.listing.name != name) {
            let other = &other.listing.name;
            return Err(format!(
                "the resources `{other}` and `{name}` are both at `{uri}`: move one"
            ));
        }
        let earlier = self.remove_resource(&name);
        let entry = Arc::new(entry);
        self.uris.insert(uri, entry.clone());
        self.resources.insert(name, entry);
        Ok(earlier)
    }

    /// The tools whose view is at `uri` or an equivalent spelling, the best match first. A tool's name
    /// is the URI's host, which has no case.
    pub fn tools_with_view_at(&self, uri: &str) -> Vec<Arc<ToolEntry>> {
        let normal = normalize_uri(uri);
        let exact = ViewEntry::tool_of(uri).and_then(|name| self.tools.get(name));
        let named = ViewEntry::tool_of(&normal).into_iter().flat_map(|host| {
            self.tools.values().filter(move |tool| tool.name().eq_ignore_ascii_case(host))
        });
        exact.into_iter().chain(named).filter(|tool| tool.view.is_some()).cloned().collect()
    }

    /// The resources at `uri` or an equivalent spelling, with their variables, the most specific first.
    pub fn resources_at(&self, uri: &str) -> Vec<(Arc<ResourceEntry>, Object)> {
        let (normal, spellings) = (normalize_uri(uri), Spellings::of(uri));
        let matches = self.uris.values().filter_map(|entry| match &entry.template {
            Some(template) => Some((template.fixed_length, entry, template.matches(&spellings)?)),
            None => (entry.normal_uri == normal).then(|| (usize::MAX, entry, Object::new())),
        });
        let mut matches: Vec<_> = matches.collect();
        matches.sort_by_key(|(fixed_length, ..)| *fixed_length);
        matches.into_iter().rev().map(|(_, entry, variables)| (entry.clone(), variables)).collect()
    }

    fn remove_resource(&mut self, name: &str) -> Option<Arc<ResourceEntry>> {
        let entry = self.resources.remove(name)?;
        self.uris.remove(&entry.listing.uri)
    }
}

impl Handle {
    pub(crate) fn new() -> Self {
        Self(Arc::new(Shared {
            definitions: RwLock::default(),
            changes: broadcast::Sender::new(256),
            #[cfg(feature = "postgres")]
            relay: Default::default(),
        }))
    }

    /// Adds a tool, in place of any with its name.
    pub fn add_tool(&self, tool: Tool) -> Result<(), ServerError> {
        let entry = Arc::new(build_tool(tool)?);
        let earlier = self.write().tools.insert(entry.name().to_owned(), entry.clone());
        self.tools_changed(earlier.iter().chain([&entry]));
        Ok(())
    }

    /// Removes a tool, and says whether there was one.
    pub fn remove_tool(&self, name: &str) -> bool {
        let removed = self.write().tools.remove(name);
        removed.inspect(|entry| self.tools_changed([entry])).is_some()
    }

    /// Replaces, in one step, the tools that were last set under the name `group`. Clients are told
    /// only if their list changes.
    ///
    /// If a tool is invalid, or has the name of one outside the group, nothing changes.
    pub fn set_tools(
        &self,
        group: &str,
        tools: impl IntoIterator<Item = Tool>,
    ) -> Result<(), ServerError> {
        let mut entries = BTreeMap::new();
        for tool in tools {
            let mut entry = build_tool(tool)?;
            entry.group = Some(group.to_owned());
            if let Some(twin) = entries.insert(entry.name().to_owned(), Arc::new(entry)) {
                return Err(ServerError::new(format!("two tools are named `{}`", twin.name())));
            }
        }

        let in_group = |entry: &ToolEntry| entry.group.as_deref() == Some(group);
        let mut definitions = self.write();
        let taken =
            |name: &&String| definitions.tools.get(*name).is_some_and(|other| !in_group(other));
        if let Some(name) = entries.keys().find(taken) {
            return Err(ServerError::new(format!(
                "a tool outside `{group}` is already named `{name}`"
            )));
        }
        let earlier: Vec<_> =
            definitions.tools.extract_if(.., |_, entry| in_group(entry)).map(|(_, e)| e).collect();
        definitions.tools.extend(entries.clone());
        drop(definitions);

        // Tags count, since a filter may show a tool by them.
        let same = |a: &ToolEntry, b: &ToolEntry| {
            a.listing() == b.listing() && a.definition.tags == b.definition.tags
        };
        let mut changed = Vec::new();
        for old in earlier {
            if entries.get(old.name()).is_some_and(|new| same(&old, new)) {
                entries.remove(old.name());
            } else {
                changed.push(old);
            }
        }
        self.tools_changed(changed.iter().chain(entries.values()));
        Ok(())
    }

    /// Adds a resource or a template, in place of any with its name.
    pub fn add_resource(&self, resource: Resource) -> Result<(), ServerError> {
        let entry = resource.build().map_err(ServerError::new)?;
        let definition = entry.definition.clone();
        let earlier = self.write().insert_resource(entry).map_err(ServerError::new)?;
        let earlier = earlier.map(|entry| entry.definition.clone());
        self.list_changed(List::Resources, earlier.into_iter().chain([definition]));
        Ok(())
    }

    /// Removes a resource or a template by its name, and says whether there was one.
    pub fn remove_resource(&self, name: &str) -> bool {
        let removed = self.write().remove_resource(name);
        removed.inspect(|it| self.list_changed(List::Resources, [it.definition.clone()])).is_some()
    }

    /// Adds a prompt, in place of any with its name.
    pub fn add_prompt(&self, prompt: Prompt) -> Result<(), ServerError> {
        let entry = prompt.build().map_err(ServerError::new)?;
        let definition = entry.definition.clone();
        let earlier = self.write().prompts.insert(entry.listing.name.clone(), Arc::new(entry));
        let earlier = earlier.map(|entry| entry.definition.clone());
        self.list_changed(List::Prompts, earlier.into_iter().chain([definition]));
        Ok(())
    }

    /// Removes a prompt, and says whether there was one.
    pub fn remove_prompt(&self, name: &str) -> bool {
        let removed = self.write().prompts.remove(name);
        removed.inspect(|it| self.list_changed(List::Prompts, [it.definition.clone()])).is_some()
    }

    /// Tells the clients that subscribed to `uri` that its contents changed.
    pub fn resource_updated(&self, uri: impl Into<String>) {
        self.announce(Change::updated(uri.into()));
    }

    /// Tells clients to list the resources again, as when a template has a new instance.
    pub fn resources_changed(&self) {
        self.list_changed(List::Resources, []);
    }

    fn tools_changed<'a>(&self, entries: impl IntoIterator<Item = &'a Arc<ToolEntry>>) {
        let all: Vec<_> = entries.into_iter().collect();
        if all.iter().any(|tool| tool.long.is_some())
            && let Err(error) = self.write().add_task_tools()
        {
            tracing::error!("{error}");
        }
        let with_views = all.iter().copied().filter(|tool| tool.view.is_some()).collect();
        for (list, tools) in [(List::Tools, all), (List::Resources, with_views)] {
            if !tools.is_empty() {
                self.list_changed(list, tools.iter().map(|tool| tool.definition.clone()));
            }
        }
    }

    fn list_changed(&self, list: List, changed: impl IntoIterator<Item = Arc<Definition>>) {
        self.announce(Change::List(list, changed.into_iter().collect()));
    }

    #[cfg(feature = "postgres")]
    pub(crate) fn relay_to(&self, relay: impl Fn(&Change) + Send + Sync + 'static) {
        let _ = self.0.relay.set(Box::new(relay));
    }

    fn announce(&self, change: Change) {
        #[cfg(feature = "postgres")]
        self.0.relay.get().inspect(|relay| relay(&change));
        self.announce_here(change);
    }

    pub(crate) fn announce_here(&self, change: Change) {
        // This fails only when nobody listens.
        let _ = self.0.changes.send(change);
    }

    pub(crate) fn changes(&self) -> broadcast::Receiver<Change> {
        self.0.changes.subscribe()
    }

    pub(crate) fn read(&self) -> RwLockReadGuard<'_, Definitions> {
        self.0.definitions.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn write(&self) -> RwLockWriteGuard<'_, Definitions> {
        self.0.definitions.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").finish_non_exhaustive()
    }
}

fn build_tool(tool: Tool) -> Result<ToolEntry, ServerError> {
    let mut warnings = Vec::new();
    let entry = tool.build(&mut warnings).map_err(ServerError::new)?;
    for warning in warnings {
        tracing::warn!("{warning}");
    }
    Ok(entry)
}
