//! What a server offers: the four lists, with every page of each.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Client, RpcError, items};

const MAX_PAGES: usize = 1000;

/// The form of `chapplin list --json`, which `check --against` reads back.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    pub tools: Vec<Value>,
    #[serde(default)]
    pub resources: Vec<Value>,
    #[serde(default)]
    pub resource_templates: Vec<Value>,
    #[serde(default)]
    pub prompts: Vec<Value>,
}

impl Client {
    pub fn listing(&mut self) -> Result<Listing> {
        Ok(Listing {
            tools: self.tools()?,
            resources: self.list("resources/list", "resources")?,
            resource_templates: self.list("resources/templates/list", "resourceTemplates")?,
            prompts: self.prompts()?,
        })
    }

    pub fn tools(&mut self) -> Result<Vec<Value>> {
        self.list("tools/list", "tools")
    }

    pub fn prompts(&mut self) -> Result<Vec<Value>> {
        self.list("prompts/list", "prompts")
    }

    fn list(&mut self, method: &str, key: &str) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        let capability = method.split('/').next().unwrap_or_default();
        if self.server["capabilities"][capability].is_null() {
            return Ok(all);
        }
        let is_missing = |error: &RpcError| error.code == RpcError::METHOD_NOT_FOUND;
        let mut params = json!({});
        for _ in 0..MAX_PAGES {
            let page = match self.request(method, params) {
                // Many servers with resources have no list of templates.
                Err(error) if error.downcast_ref().is_some_and(is_missing) => return Ok(all),
                page => page?,
            };
            all.extend_from_slice(items(&page[key]));
            match &page["nextCursor"] {
                Value::Null => return Ok(all),
                cursor => params = json!({ "cursor": cursor }),
            }
        }
        bail!("the server's `{method}` has more than {MAX_PAGES} pages")
    }
}
