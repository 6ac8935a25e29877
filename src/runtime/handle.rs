//! A server's definitions, and the handle that changes them while it runs.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use tokio::sync::broadcast;

use crate::define::{PromptEntry, ResourceEntry, Spellings, ToolEntry, ViewEntry, normalize_uri};
use crate::engine::Notice;
use crate::{Object, Prompt, Resource, ServerError, Tool};

/// Adds and removes definitions while the server runs, and tells clients about changes.
///
/// From [`Server::handle`](crate::Server::handle) or [`Ctx::server`](crate::Ctx::server). It is cheap
/// to clone, and acts on this process alone. A call that is running keeps its definition.
#[derive(Clone)]
pub struct Handle(Arc<Shared>);

struct Shared {
    definitions: RwLock<Definitions>,
    notices: broadcast::Sender<Notice>,
}

/// Each by its MCP name, which is also the order of the lists.
#[derive(Default)]
pub(crate) struct Definitions {
    pub tools: BTreeMap<String, Arc<ToolEntry>>,
    pub resources: BTreeMap<String, Arc<ResourceEntry>>,
    /// The resources again, by URI or template.
    pub uris: BTreeMap<String, Arc<ResourceEntry>>,
    pub prompts: BTreeMap<String, Arc<PromptEntry>>,
}

impl Definitions {
    pub fn insert_resource(&mut self, entry: ResourceEntry) -> Result<(), String> {
        let (name, uri) = (entry.listing.name.clone(), entry.listing.uri.clone());
        if let Some(other) = self.uris.get(&uri).filter(|other| other.listing.name != name) {
            let other = &other.listing.name;
            return Err(format!(
                "the resources `{other}` and `{name}` are both at `{uri}`: move one"
            ));
        }
        self.remove_resource(&name);
        let entry = Arc::new(entry);
        self.uris.insert(uri, entry.clone());
        self.resources.insert(name, entry);
        Ok(())
    }

    /// The view at `uri` or an equivalent spelling. Its tool's name is the host, which has no case.
    pub fn find_view(&self, uri: &str) -> Option<Arc<ViewEntry>> {
        let exact = || self.tools.get(ViewEntry::tool_of(uri)?)?.view.clone();
        exact().or_else(|| {
            let normal = normalize_uri(uri);
            let host = ViewEntry::tool_of(&normal)?;
            let mut named = self.tools.values().filter(|t| t.name().eq_ignore_ascii_case(host));
            named.find_map(|tool| tool.view.clone())
        })
    }

    /// The most specific resource at `uri` or an equivalent spelling, with its variables.
    pub fn find_resource(&self, uri: &str) -> Option<(Arc<ResourceEntry>, Object)> {
        if let Some(exact) = self.uris.get(uri).filter(|entry| entry.template.is_none()) {
            return Some((exact.clone(), Object::new()));
        }
        let (normal, spellings) = (normalize_uri(uri), Spellings::of(uri));
        let matches = self.uris.values().filter_map(|entry| match &entry.template {
            Some(template) => Some((template.fixed_length, entry, template.matches(&spellings)?)),
            None => (entry.normal_uri == normal).then(|| (usize::MAX, entry, Object::new())),
        });
        let (_, entry, variables) = matches.max_by_key(|(fixed_length, ..)| *fixed_length)?;
        Some((entry.clone(), variables))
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
            notices: broadcast::Sender::new(256),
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
    /// If a tool is faulty, or has the name of one outside the group, nothing changes.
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

        if !earlier
            .iter()
            .map(|entry| entry.listing())
            .eq(entries.values().map(|entry| entry.listing()))
        {
            self.tools_changed(earlier.iter().chain(entries.values()));
        }
        Ok(())
    }

    /// Adds a resource or a template, in place of any with its name.
    pub fn add_resource(&self, resource: Resource) -> Result<(), ServerError> {
        let entry = resource.build().map_err(ServerError::new)?;
        self.write().insert_resource(entry).map_err(ServerError::new)?;
        self.resources_changed();
        Ok(())
    }

    /// Removes a resource or a template by its name, and says whether there was one.
    pub fn remove_resource(&self, name: &str) -> bool {
        let removed = self.write().remove_resource(name);
        removed.inspect(|_| self.resources_changed()).is_some()
    }

    /// Adds a prompt, in place of any with its name.
    pub fn add_prompt(&self, prompt: Prompt) -> Result<(), ServerError> {
        let entry = prompt.build().map_err(ServerError::new)?;
        let _earlier = self.write().prompts.insert(entry.listing.name.clone(), Arc::new(entry));
        self.announce(Notice::Prompts);
        Ok(())
    }

    /// Removes a prompt, and says whether there was one.
    pub fn remove_prompt(&self, name: &str) -> bool {
        let removed = self.write().prompts.remove(name);
        removed.inspect(|_| self.announce(Notice::Prompts)).is_some()
    }

    /// Tells the clients that subscribed to `uri` that its contents changed.
    pub fn resource_updated(&self, uri: impl Into<String>) {
        self.announce(Notice::Updated(uri.into()));
    }

    /// Tells clients to list the resources again, as when a template has a new instance.
    pub fn resources_changed(&self) {
        self.announce(Notice::Resources);
    }

    fn tools_changed<'a>(&self, entries: impl IntoIterator<Item = &'a Arc<ToolEntry>>) {
        self.announce(Notice::Tools);
        if entries.into_iter().any(|entry| entry.view.is_some()) {
            self.resources_changed();
        }
    }

    fn announce(&self, notice: Notice) {
        // This fails only when nobody listens.
        let _ = self.0.notices.send(notice);
    }

    pub(crate) fn notices(&self) -> broadcast::Receiver<Notice> {
        self.0.notices.subscribe()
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
