//! Views as resources, and their metadata.

use chapplin::View;
use chapplin::prelude::*;

use crate::support::{client, idle, listed};

#[tokio::test]
async fn metadata_is_wherever_a_host_looks() {
    let app = define_app()
        .connect_domains(["https://a.example"])
        .connect_domains(["wss://b.example".to_owned()])
        .resource_domains(["https://*.c.example"])
        .frame_domains(["https://d.example"])
        .base_uri_domains(["https://e.example"])
        .permissions([Permission::Camera, Permission::ClipboardWrite])
        .domain("f.example")
        .prefers_border(false)
        .display_modes([DisplayMode::Inline, DisplayMode::Pip])
        .preferred_display_mode(DisplayMode::Pip)
        .meta("ui", json!({ "later": 1 }))
        .meta("openai/widgetDomain", "https://g.example");
    let client =
        client(idle("chart").visibility([Visibility::Model]).view(View::embedded("<p>"), app));
    let uri = "ui://chart/app.html";
    let meta = json!({
        "openai/widgetDomain": "https://g.example",
        "openai/ui": { "availableDisplayModes": ["inline"], "preferredDisplayMode": "inline" },
        "ui": {
            "csp": {
                "connectDomains": ["https://a.example", "wss://b.example"],
                "resourceDomains": ["https://*.c.example"],
                "frameDomains": ["https://d.example"],
                "baseUriDomains": ["https://e.example"],
            },
            "permissions": { "camera": {}, "clipboardWrite": {} },
            "domain": "f.example",
            "prefersBorder": false,
            "availableDisplayModes": ["inline", "pip"],
            "preferredDisplayMode": "pip",
            "later": 1,
        },
    });

    let listing = client.listing().await.unwrap();
    let on_tool =
        json!({ "ui": { "visibility": ["model"], "resourceUri": uri }, "ui/resourceUri": uri });
    assert_eq!(listing["tools"][0]["_meta"], on_tool);
    assert_eq!(
        (&listing["resources"][0]["uri"], &listing["resources"][0]["_meta"]),
        (&json!(uri), &meta)
    );
    assert_eq!(
        client.read_resource(uri).await.unwrap()[0].to_json(),
        json!({ "uri": uri, "mimeType": "text/html;profile=mcp-app", "text": "<p>", "_meta": meta })
    );
}

#[tokio::test]
async fn claude_and_chatgpt_each_get_their_own_form() {
    let meta = async |app| {
        let client = client(idle("chart").view(View::embedded("<p>"), app));
        client.listing().await.unwrap()["resources"][0]["_meta"].take()
    };
    let app = define_app()
        .public_url("https://example.com/mcp")
        .display_modes([DisplayMode::Fullscreen, DisplayMode::Inline])
        .meta("openai/ui", json!({ "later": 1 }));
    let modes = json!(["fullscreen", "inline"]);
    let expected = json!({
        "ui": {
            "csp": { "connectDomains": [], "resourceDomains": [] },
            "domain": "c3d80a4ed901ee05b21755a88273b4a4.claudemcpcontent.com",
            "availableDisplayModes": modes,
        },
        "openai/widgetDomain": "https://example.com",
        "openai/ui": { "later": 1, "availableDisplayModes": modes, "preferredDisplayMode": "inline" },
    });
    assert_eq!(meta(app).await, expected);

    let older = meta(define_app().meta("openai/widgetCSP", json!({}))).await;
    assert_eq!(older, json!({ "openai/widgetCSP": {}, "ui": {} }));
}

#[tokio::test]
async fn a_hash_follows_the_html_and_any_hash_reads_the_current_one() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("chart.html");
    let hashed = |view| client(idle("chart").view(view, define_app().content_hash(true)));
    let uri = async |client: &_| {
        listed(client).await["_meta"]["ui"]["resourceUri"].as_str().unwrap().to_owned()
    };
    let client = hashed(View::file(&file));

    let error = client.read_resource("ui://chart/app.html").await.unwrap_err().to_string();
    assert!(error.contains("chart.html") && error.ends_with("run `chapplin gen`"), "{error}");

    std::fs::write(&file, "a").unwrap();
    let old = uri(&client).await;
    // The FNV-1a of `a`, from that function's published test vectors.
    assert_eq!(old, "ui://chart/app.html?v=af63dc4c8601ec8c");
    assert_eq!(uri(&hashed(View::embedded("a"))).await, old);

    std::fs::write(&file, "b").unwrap();
    let new = uri(&client).await;
    assert_ne!(new, old);
    assert_eq!(client.listing().await.unwrap()["resources"][0]["uri"], new);
    for uri in [old.as_str(), new.as_str(), "ui://chart/app.html"] {
        let contents = client.read_resource(uri).await.unwrap()[0].to_json();
        assert_eq!((&contents["uri"], &contents["text"]), (&json!(uri), &json!("b")));
    }
}
