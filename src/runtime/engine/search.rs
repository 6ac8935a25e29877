//! `search_tools` and `call_tool`, which stand in for the tools that are not listed.

use std::sync::{Arc, OnceLock, Weak};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Engine, quote};
use crate::call::Caller;
use crate::define::ToolEntry;
use crate::{Ctx, Error, Object, Result, Tool, define_tool};

pub(super) const PINNED: &str = "pinned";
pub(super) const CALL_TOOL: &str = "call_tool";

/// Among the states of a server that has search.
pub(crate) type Searched = OnceLock<Weak<Engine>>;

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// A few words for what you want to do, such as "refund order".
    query: String,
    /// The most tools to give. The default is 5.
    #[schemars(range(min = 1, max = 50))]
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Forward {
    /// The tool's name, as `search_tools` gave it.
    name: String,
    /// Its arguments, by its `inputSchema`.
    #[serde(rename = "arguments")]
    _arguments: Option<Object>,
}

pub(crate) fn search_tools() -> [Tool; 2] {
    let search = define_tool("search_tools", search).title("Search tools").read_only().description(
        "Find tools by what they do: this server has more than it lists. Run one with `call_tool`.",
    );
    // A call that names a tool which the caller may use never gets here: see `Engine::forwarded`.
    let call = define_tool(CALL_TOOL, async |Forward { name, .. }, _| -> Result<()> {
        Err(Error::not_found(format_args!("no tool is named {}: see `search_tools`", quote(&name))))
    });
    let call = call.title("Call a tool").description("Run a tool that `search_tools` found.");
    [search.open_world(false), call.destructive(true).open_world(true)]
        .map(|it| it.tag(PINNED).unfiltered())
}

impl Engine {
    /// The call that a `call_tool` stands for. It takes its place before the pipeline, so that scopes,
    /// middleware, questions and tasks all see the real tool.
    pub(super) async fn forwarded(
        &self,
        caller: &Arc<Caller>,
        call: &Object,
    ) -> Option<(String, Object)> {
        let arguments = match call.get("arguments").unwrap_or(&Value::Null) {
            Value::Null => Object::new(),
            Value::String(text) => serde_json::from_str(text).ok()?,
            other => other.as_object()?.clone(),
        };
        let tool = self.discover_tool(caller, call.get("name")?.as_str()?).await.ok()??;
        self.offers(&tool, &self.context(caller.clone())).then(|| (tool.name().into(), arguments))
    }

    /// Hosts keep a view's own tools from the model, and could not do so here.
    fn offers(&self, tool: &ToolEntry, cx: &Ctx) -> bool {
        let callers =
            tool.listing().meta.and_then(|meta| meta.get("ui")?.get("visibility").cloned());
        let is_for_model =
            callers.is_none_or(|it| it.as_array().is_some_and(|it| it.contains(&json!("model"))));
        is_for_model && tool.name() != CALL_TOOL && self.shows(&tool.definition, cx)
    }
}

/// Ranks by BM25. A word in a tool's name counts three times.
async fn search(Search { query, limit }: Search, cx: Ctx) -> Result<Object> {
    let engine =
        cx.state::<Searched>()?.get().and_then(Weak::upgrade).ok_or("the server has ended")?;
    engine.started().await;
    let mut tools: Vec<_> = engine.handle.read().tools.values().cloned().collect();
    tools.retain(|it| {
        !it.definition.unfiltered
            && engine.offers(it, &cx)
            && cx.require_scopes(&it.definition.scopes).is_ok()
    });
    let tools: Vec<_> = tools.iter().map(|tool| tool.listing()).collect();
    let texts = tools.iter().map(|tool| {
        let arguments = tool.input_schema.get("properties").and_then(Value::as_object);
        let arguments = arguments.into_iter().flat_map(Object::keys).map(String::as_str);
        let texts = [&*tool.name; 3]
            .into_iter()
            .chain(tool.title.as_deref())
            .chain(tool.description.as_deref());
        texts.chain(arguments).flat_map(words).collect::<Vec<_>>()
    });
    let texts: Vec<_> = texts.collect();
    let average = texts.iter().map(Vec::len).sum::<usize>().max(1) as f64 / texts.len() as f64;
    let mut scores = vec![0.0; tools.len()];
    for word in words(&query[..query.floor_char_boundary(500)]) {
        // Scripts that have no spaces make one word of a sentence.
        let matches = |it: &&String| **it == word || !word.is_ascii() && it.contains(&word);
        let counts: Vec<_> =
            texts.iter().map(|it| it.iter().filter(matches).count() as f64).collect();
        let having = counts.iter().filter(|count| **count > 0.0).count() as f64;
        let rarity = (1.0 + (tools.len() as f64 - having + 0.5) / (having + 0.5)).ln();
        for ((score, count), text) in scores.iter_mut().zip(counts).zip(&texts) {
            *score += rarity * count * 2.2 / (count + 0.3 + 0.9 * text.len() as f64 / average);
        }
    }
    let mut found: Vec<_> =
        tools.iter().zip(scores).filter(|it| it.1 > 0.0 || query.is_empty()).collect();
    found.sort_by(|a, b| (b.0.name == query).cmp(&(a.0.name == query)).then(b.1.total_cmp(&a.1)));
    let best = found.iter().take(limit.unwrap_or(5)).map(|(it, _)| {
        json!({ "name": it.name, "description": it.description, "inputSchema": it.input_schema, "annotations": it.annotations })
    });
    Ok(Object::from_iter([
        ("tools".into(), best.collect()),
        ("matches".into(), found.len().into()),
    ]))
}

/// In lower case, split also within `camelCase`, and without the usual endings of English.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in text.chars() {
        if character.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    let stem = |word: &str| {
        let stems =
            ["ies", "ing", "ed", "es", "s", "e", "y"].iter().filter_map(|it| word.strip_suffix(it));
        stems.into_iter().find(|it| it.len() > 2).unwrap_or(word).trim_end_matches('s').to_owned()
    };
    spaced
        .to_lowercase()
        .split(|it: char| !it.is_alphanumeric())
        .map(stem)
        .filter(|it| !it.is_empty())
        .collect()
}
