//! An upstream's lists, as this server's own definitions.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::connection::{Connection, Failure, items};
use super::{Proxy, definitions, names};
use crate::Handle;

/// A list that never ends must not fill the memory.
const MAX_ENTRIES: usize = 10_000;

pub(super) struct Mirror {
    proxy: Arc<Proxy>,
    handle: Handle,
    /// Each entry as it was last listed, by its name here, and whether it became a definition.
    known: BTreeMap<(Kind, String), (Value, bool)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Resource,
    Prompt,
    Tool,
}

impl Mirror {
    pub fn new(proxy: Arc<Proxy>, handle: Handle) -> Self {
        Self { proxy, handle, known: BTreeMap::new() }
    }

    /// Changes only the definitions that differ, so that clients hear only of real changes.
    pub async fn refresh(&mut self, connection: &Arc<Connection>) -> Result<(), Failure> {
        let (mut tools, prompts, resources, templates) = tokio::try_join!(
            list(connection, "tools", "tools/list", "tools"),
            list(connection, "prompts", "prompts/list", "prompts"),
            list(connection, "resources", "resources/list", "resources"),
            list(connection, "resources", "resources/templates/list", "resourceTemplates"),
        )?;
        // The proxy does not follow an upstream's tasks.
        tools.retain(|tool| tool["execution"]["taskSupport"] != "required");
        let mut resources = [resources, templates].concat();
        // A server need not list its views.
        for uri in tools.iter().flat_map(names::views) {
            if resources.iter().all(|it| it["uri"] != uri) {
                resources.push(json!({ "name": uri, "uri": uri }));
            }
        }

        let mut listed = BTreeMap::new();
        for (kind, entries) in
            [(Kind::Resource, resources), (Kind::Prompt, prompts), (Kind::Tool, tools)]
        {
            for entry in entries {
                let Some(name) = entry["name"].as_str() else { continue };
                let mut key = (kind, self.proxy.prefix.name(name));
                // The names of resources need not differ, but ours must.
                if kind == Kind::Resource && listed.contains_key(&key) {
                    key.1 = format!("{} ({})", key.1, definitions::uri_of(&entry));
                }
                listed.insert(key, entry);
            }
        }
        let gone = self.known.extract_if(.., |key, _| !listed.contains_key(key));
        for ((kind, name), _) in gone.filter(|(_, (_, is_added))| *is_added) {
            remove(&self.handle, kind, &name);
        }
        for (key, entry) in listed {
            let was_added = match self.known.get(&key) {
                Some((known, _)) if *known == entry => continue,
                known => known.is_some_and(|(_, is_added)| *is_added),
            };
            let added = self.add(key.0, &key.1, &entry, was_added);
            if let Err(problem) = &added {
                tracing::warn!(
                    "`{}` of the upstream `{}` is left out: {problem}",
                    key.1,
                    self.proxy.prefix.0
                );
                if was_added {
                    remove(&self.handle, key.0, &key.1);
                }
            }
            self.known.insert(key, (entry, added.is_ok()));
        }
        Ok(())
    }

    fn add(&self, kind: Kind, name: &str, entry: &Value, is_ours: bool) -> crate::Result<()> {
        let (handle, proxy) = (&self.handle, &self.proxy);
        let is_taken = match kind {
            Kind::Tool => handle.read().tools.contains_key(name),
            Kind::Prompt => handle.read().prompts.contains_key(name),
            Kind::Resource => handle.read().resources.contains_key(name),
        };
        if is_taken && !is_ours {
            return Err("this server has one of that name".into());
        }
        match kind {
            Kind::Tool => handle.add_tool(definitions::tool(proxy, name, entry)?)?,
            Kind::Prompt => handle.add_prompt(definitions::prompt(proxy, name, entry)?)?,
            Kind::Resource => handle.add_resource(definitions::resource(proxy, name, entry)?)?,
        }
        Ok(())
    }
}

fn remove(handle: &Handle, kind: Kind, name: &str) {
    match kind {
        Kind::Tool => handle.remove_tool(name),
        Kind::Prompt => handle.remove_prompt(name),
        Kind::Resource => handle.remove_resource(name),
    };
}

async fn list(
    connection: &Arc<Connection>,
    capability: &str,
    method: &str,
    key: &str,
) -> Result<Vec<Value>, Failure> {
    let (mut all, mut params) = (Vec::new(), json!({}));
    if connection.capabilities.get().is_none_or(|it| it.get(capability).is_none()) {
        return Ok(all);
    }
    loop {
        let page = match connection.request(method, params).await {
            // Many servers that have resources lack the method for templates.
            Err(Failure::Rpc(error)) if error["code"] == -32601 => return Ok(all),
            // Its tools are of use without the rest.
            Err(failure @ Failure::Rpc(_)) if capability != "tools" => {
                tracing::warn!("an upstream refused `{method}`: {failure}");
                return Ok(all);
            }
            page => page?,
        };
        let entries = items(&page[key]);
        all.extend_from_slice(entries);
        match page["nextCursor"].as_str().filter(|it| !it.is_empty()) {
            Some(cursor) if !entries.is_empty() && all.len() < MAX_ENTRIES => {
                params = json!({ "cursor": cursor })
            }
            _ => return Ok(all),
        }
    }
}
