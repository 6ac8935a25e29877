//! A picture of a tool's view with a result, in an installed Chromium. `devtools/screenshot.js` is
//! the host in the page, and the view's requests come back here.

mod chromium;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::{Value, json};

use crate::assets::DEVTOOLS;
use crate::client::{Client, items, text};
use chromium::Chromium;
pub use chromium::find as find_browser;

/// A taller view is cut off.
const MAX_HEIGHT: u32 = 4000;
const MODULES: [&str; 3] = ["screenshot.js", "host/policy.js", "host/styles.js"];
const READS: [&str; 4] =
    ["resources/read", "resources/list", "resources/templates/list", "prompts/list"];

#[derive(Serialize)]
pub struct Scene<'a> {
    /// The tool's definition, which must have a view.
    pub tool: &'a Value,
    pub input: &'a Value,
    pub result: &'a Value,
    pub theme: &'a str,
    pub width: u32,
}

pub struct Picture {
    pub png: Vec<u8>,
    pub height: u64,
    pub exceptions: Vec<String>,
    /// Blocked loads and refused requests.
    pub warnings: Vec<String>,
}

pub fn view_uri(tool: &Value) -> Option<&str> {
    let meta = &tool["_meta"];
    meta["ui"]["resourceUri"].as_str().or(meta["ui/resourceUri"].as_str())
}

pub fn take(
    browser: &Path,
    client: &mut Client,
    tools: &[Value],
    scene: &Scene,
) -> Result<Picture> {
    let resource = client.read_resource(view_uri(scene.tool).context("the tool has no view")?)?;
    let contents = &resource["contents"][0];
    let html = match contents["blob"].as_str() {
        Some(blob) => String::from_utf8(BASE64_STANDARD.decode(blob)?)?,
        None => text(&contents["text"]).to_owned(),
    };

    let mut browser = Chromium::start(browser)?;
    // A frame is painted only where it is in the viewport.
    let viewport = json!({
        "width": scene.width, "height": MAX_HEIGHT, "deviceScaleFactor": 1, "mobile": false,
    });
    browser.send("Emulation.setDeviceMetricsOverride", viewport)?;
    let modules =
        json!(MODULES.map(|name| DEVTOOLS.get_file(name).and_then(|it| it.contents_utf8())));
    let view = json!({ "html": html, "meta": contents["_meta"]["ui"], "maxHeight": MAX_HEIGHT });
    browser.evaluate(&format!(
        "Promise.all({modules}.map((it) => import(`data:text/javascript,${{encodeURIComponent(it)}}`)))
            .then(([host, ...helpers]) => {{
                window.next = host.open(Object.assign({{}}, ...helpers), {view}, {});
            }})",
        json!(scene)
    ))?;

    let mut warnings = Vec::new();
    let mut reply = Value::Null;
    let settled = loop {
        let step = browser.evaluate(&format!("next({reply})"))?;
        let Some(method) = step["method"].as_str() else { break step };
        reply = match relay(client, tools, method, &step["params"]) {
            Ok(result) => json!({ "id": step["id"], "result": result }),
            Err(error) => {
                warnings.push(format!("the view's `{method}` failed: {error}"));
                json!({ "id": step["id"], "error": { "code": -32603, "message": error.to_string() } })
            }
        };
    };
    let height = settled["height"].as_u64().unwrap_or_default().max(1);
    let clip = json!({ "x": 0, "y": 0, "width": scene.width, "height": height, "scale": 1 });
    let image = browser.send("Page.captureScreenshot", json!({ "format": "png", "clip": clip }))?;
    let texts = |key: &str| items(&settled[key]).iter().map(|it| text(it).to_owned());
    warnings.extend(texts("violations"));
    let png = BASE64_STANDARD.decode(text(&image["data"]))?;
    Ok(Picture { png, height, exceptions: texts("exceptions").collect(), warnings })
}

/// Taking a picture changes nothing beyond the one call that was asked for, so a view may only read.
fn relay(client: &mut Client, tools: &[Value], method: &str, params: &Value) -> Result<Value> {
    if READS.contains(&method) {
        return client.request(method, params.clone());
    }
    ensure!(method == "tools/call", "a screenshot's host does not offer that");
    let name = text(&params["name"]);
    let Some(tool) = tools.iter().find(|it| it["name"] == name) else {
        bail!("the server has no tool `{name}`");
    };
    ensure!(
        tool["annotations"]["readOnlyHint"] == true,
        "`{name}` is not read-only, so it was not called"
    );
    let arguments = params["arguments"].as_object().cloned().unwrap_or_default();
    client.call_tool(name, arguments, &tool["inputSchema"])
}
