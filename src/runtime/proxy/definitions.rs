//! A definition for each entry of an upstream's lists. Its handler relays the request.

use std::sync::Arc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use rmcp::model;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Proxy;
use super::connection::items;
use super::relay::Request;
use crate::define::{Verbatim, Work};
use crate::pipeline::{Call, Method, Next};
use crate::{
    Contents, Ctx, Error, Object, Partial, Prompt, PromptMessage, Resource, Result, Tool,
    define_prompt, define_resource, define_tool,
};

/// The most resources of one upstream that are watched. Servers limit it too.
const MAX_WATCHED: usize = 256;

/// Sets what all kinds of definition have.
macro_rules! guarded {
    ($proxy:expr, $definition:expr) => {{
        let own = Some(&$proxy.prefix.0).filter(|it| !it.is_empty());
        let tags = own.into_iter().chain(&$proxy.upstream.tags);
        tags.fold($definition, |it, tag| it.tag(tag)).scopes(&$proxy.upstream.scopes)
    }};
}

pub(super) fn tool(proxy: &Arc<Proxy>, name: &str, entry: &Value) -> Result<Tool> {
    let mut listing = entry.clone();
    listing["name"] = name.into();
    proxy.prefix.rewrite_views(&mut listing);
    let listing = model::Tool::deserialize(listing)?;
    let schema = Value::from((*listing.input_schema).clone());
    let has_headers = schema.to_string().contains("x-mcp-header");
    let shared =
        Arc::new((proxy.clone(), entry["name"].clone(), has_headers.then(|| schema.clone())));
    let tool = define_tool(name, move |arguments: Value, cx: Ctx| {
        let shared = shared.clone();
        async move {
            let (proxy, name, schema) = &*shared;
            let mut headers = Vec::new();
            schema.iter().for_each(|schema| add_headers(&arguments, schema, &mut headers));
            let mut params = json!({ "name": name });
            params["arguments"] = arguments;
            let mut result =
                proxy.relay(Request { method: "tools/call", params, headers }, &cx).await?;
            each(&mut result["content"]).for_each(|block| proxy.prefix.rewrite_block(block));
            proxy.prefix.rewrite_views(&mut result);
            if let Some(Value::Object(meta)) = result.get_mut("_meta") {
                meta.shift_remove("io.modelcontextprotocol/serverInfo");
            }
            if result["content"].is_null() {
                result["content"] = json!([]);
            }
            result["resultType"] = "complete".into();
            decode(result).map(Verbatim)
        }
    });
    let mut tool = tool.input_schema(schema);
    if let Some(schema) = &listing.output_schema {
        tool = tool.output_schema((**schema).clone().into());
    }
    if let Some(timeout) = proxy.upstream.timeout {
        tool = tool.timeout(timeout);
    }
    tool.listing = listing;
    Ok(guarded!(proxy, tool))
}

pub(super) fn prompt(proxy: &Arc<Proxy>, name: &str, entry: &Value) -> Result<Prompt> {
    let (relay, own_name) = (proxy.clone(), entry["name"].clone());
    let mut prompt = define_prompt(name, move |arguments: Value, cx: Ctx| {
        let (proxy, params) = (relay.clone(), json!({ "name": own_name, "arguments": arguments }));
        async move {
            let mut result = proxy
                .relay(Request { method: "prompts/get", params, headers: Vec::new() }, &cx)
                .await?;
            let messages = each(&mut result["messages"]).map(|message| {
                message
                    .get_mut("content")
                    .into_iter()
                    .for_each(|it| proxy.prefix.rewrite_block(it));
                decode(message.take()).map(PromptMessage)
            });
            messages.collect::<Result<Vec<_>>>()
        }
    });
    prompt.listing = model::Prompt::deserialize(entry)?;
    prompt.listing.name = name.to_owned();

    let reference = json!({ "type": "ref/prompt", "name": entry["name"] });
    let mut schema = json!({ "type": "object", "properties": {}, "required": [] });
    for argument in items(&entry["arguments"]) {
        let name = argument["name"].as_str().unwrap_or_default();
        let texts = ["title", "description"].into_iter();
        let mut property: Object =
            texts.filter_map(|key| Some((key.into(), argument.get(key)?.clone()))).collect();
        property.insert("type".into(), "string".into());
        schema["properties"][name] = property.into();
        if let (true, Some(required)) =
            (argument["required"] == true, schema["required"].as_array_mut())
        {
            required.push(name.into());
        }
        prompt = prompt.complete(name, completer(proxy, &reference, name));
    }
    prompt.input_schema = Some(schema);
    Ok(guarded!(proxy, prompt))
}

/// A resource or a template.
pub(super) fn resource(proxy: &Arc<Proxy>, name: &str, entry: &Value) -> Result<Resource> {
    // `{path*}` matches several segments, as our `{+path}` does.
    let several = regex_lite::Regex::new(r"\{(\w+)\*\}")?;
    let uri = proxy.prefix.uri(&several.replace_all(uri_of(entry), "{+$1}"));
    let fixed_uri = entry["uri"].as_str().map(str::to_owned);
    let (reader, fixed) = (proxy.clone(), fixed_uri.clone());
    let mut resource = define_resource(name, &uri, move |_: Value, cx: Ctx| {
        let (proxy, fixed) = (reader.clone(), fixed.clone());
        async move {
            let asked = cx.resource_uri().unwrap_or_default();
            let uri = fixed.or_else(|| proxy.prefix.strip(asked));
            let uri =
                uri.ok_or_else(|| Error::not_found(format_args!("no resource is at {asked}")))?;
            let request = Request {
                method: "resources/read",
                params: json!({ "uri": uri }),
                headers: Vec::new(),
            };
            let mut result = proxy.relay(request, &cx).await?;
            each(&mut result["contents"]).map(|it| contents(&proxy, it)).collect::<Result<Vec<_>>>()
        }
    });
    let mut listing = entry.clone();
    (listing["name"], listing["uri"]) = (name.into(), uri.as_str().into());
    resource.listing = model::Resource::deserialize(listing)?;

    let reference = json!({ "type": "ref/resource", "uri": uri_of(entry) });
    let mut schema = json!({ "type": "object", "properties": {} });
    let expressions = uri.split('{').skip(1).filter_map(|it| Some(it.split_once('}')?.0));
    for name in expressions.flat_map(|it| it.trim_start_matches(['+', '?']).split(',')) {
        schema["properties"][name] = json!({ "type": "string" });
        resource = resource.complete(name, completer(proxy, &reference, name));
    }
    resource.input_schema = Some(schema);

    let watcher = proxy.clone();
    let resource = resource.around(move |call: Call, next: Next| {
        let is_subscription = call.method() == Method::Subscribe;
        let uri = is_subscription
            .then(|| fixed_uri.clone().or_else(|| watcher.prefix.strip(call.name())));
        let proxy = watcher.clone();
        async move {
            let outcome = next.run(call).await?;
            if let Some(uri) = uri.flatten() {
                proxy
                    .watched
                    .send_if_modified(|all| all.len() < MAX_WATCHED && all.insert(uri.clone()));
                if !proxy.watched.borrow().contains(&uri) {
                    return Err(Error::msg("too many of this upstream's resources are watched"));
                }
            }
            Ok(outcome)
        }
    });
    Ok(guarded!(proxy, resource))
}

pub(super) fn uri_of(entry: &Value) -> &str {
    entry["uri"].as_str().or(entry["uriTemplate"].as_str()).unwrap_or_default()
}

fn completer(
    proxy: &Arc<Proxy>,
    reference: &Value,
    name: &str,
) -> impl Fn(Partial, Ctx) -> Work<Vec<String>> + use<> {
    let (proxy, reference, name) = (proxy.clone(), reference.clone(), name.to_owned());
    move |partial, cx| {
        let (argument, context) = (
            json!({ "name": name, "value": partial.value }),
            json!({ "arguments": partial.others }),
        );
        let (proxy, params) =
            (proxy.clone(), json!({ "ref": reference, "argument": argument, "context": context }));
        Box::pin(async move {
            let request = Request { method: "completion/complete", params, headers: Vec::new() };
            // An upstream without completions refuses, and that is no suggestions.
            let result = proxy.relay(request, &cx).await.unwrap_or_default();
            Ok(Vec::deserialize(&result["completion"]["values"]).unwrap_or_default())
        })
    }
}

fn contents(proxy: &Proxy, wire: &Value) -> Result<Contents> {
    let mut contents =
        match (wire["text"].as_str(), wire["blob"].as_str().map(|it| BASE64.decode(it))) {
            (Some(text), _) => Contents::text(text),
            (_, Some(Ok(bytes))) => Contents::blob(bytes),
            _ => {
                return Err(Error::msg(
                    "the upstream sent a resource that is neither text nor base64",
                ));
            }
        };
    if let Some(uri) = wire["uri"].as_str() {
        contents = contents.uri(proxy.prefix.uri(uri));
    }
    if let Some(mime_type) = wire["mimeType"].as_str() {
        contents = contents.mime_type(mime_type);
    }
    let meta = wire["_meta"].as_object().into_iter().flatten();
    Ok(meta.fold(contents, |all, (key, value)| all.meta(key, value.clone())))
}

/// The arguments that a 2026 client repeats in headers.
fn add_headers(value: &Value, schema: &Value, headers: &mut Vec<(String, String)>) {
    match (value, schema["x-mcp-header"].as_str()) {
        (Value::Object(all), _) => {
            all.iter().for_each(|(key, it)| add_headers(it, &schema["properties"][key], headers));
        }
        (Value::String(text), Some(name)) => {
            headers.push((format!("mcp-param-{name}"), text.clone()))
        }
        (Value::Bool(_) | Value::Number(_), Some(name)) => {
            headers.push((format!("mcp-param-{name}"), value.to_string()))
        }
        _ => {}
    }
}

fn each(list: &mut Value) -> impl Iterator<Item = &mut Value> {
    list.as_array_mut().into_iter().flatten()
}

fn decode<T: serde::de::DeserializeOwned>(value: Value) -> Result<T> {
    T::deserialize(value)
        .map_err(|error| Error::msg(format_args!("the upstream's result is not valid: {error}")))
}
