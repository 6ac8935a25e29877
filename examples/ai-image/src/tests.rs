//! The server with its default back end, called in process.

use std::fs::{self, File};
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use chapplin::testing::TestClient;
use serde_json::{Value, json};
use tempfile::tempdir;

use crate::config::Config;
use crate::picture::{Picture, Size};

const NOT_FOUND: i32 = -32002;

fn config(variables: &[(&str, &str)]) -> Result<Config> {
    Config::read(|wanted| {
        let (_, value) = variables.iter().find(|(name, _)| *name == wanted)?;
        Some(value.into())
    })
}

fn start(store: &Path) -> Result<TestClient> {
    let config = config(&[("AI_IMAGE_STORE", &store.to_string_lossy())])?;
    Ok(crate::server(config)?.test_client())
}

async fn generate(client: &TestClient, prompt: &str, seed: u32) -> Result<Value> {
    let input = json!({ "prompt": prompt, "seed": seed, "width": 96, "height": 64 });
    Ok(client.call_tool("generate_image", input).await?.output()?)
}

async fn read(client: &TestClient, image: &Value) -> Result<Vec<u8>> {
    let contents = client.read_resource(text(&image["uri"])).await?;
    Ok(contents[0].as_bytes().to_vec())
}

/// The prompts of the images that a search finds.
async fn search(client: &TestClient, input: Value) -> Result<Vec<String>> {
    let found: Value = client.call_tool("search_images", input).await?.output()?;
    let images = found["images"].as_array().unwrap().iter();
    Ok(images.map(|image| text(&image["prompt"]).into()).collect())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[tokio::test]
async fn a_read_gives_the_png_with_its_uri_type_and_description() -> Result<()> {
    let store = tempdir()?;
    let client = start(store.path())?;
    let image = generate(&client, "a fox", 1).await?;
    assert_eq!(client.notices(), ["resources"]);

    let contents = client.read_resource(text(&image["uri"])).await?;
    let sent = contents[0].to_json();
    assert_eq!(sent["uri"], image["uri"]);
    assert_eq!(sent["mimeType"], "image/png");
    assert!(text(&sent["blob"]).starts_with("iVBORw0KGgo"));
    assert!(text(&sent["_meta"]["description"]).contains("a fox"));
    let Size { width, height } = Picture::check(contents[0].as_bytes().to_vec())?.size();
    assert_eq!((width, height), (96, 64));
    Ok(())
}

#[tokio::test]
async fn the_prompt_and_the_seed_decide_the_picture() -> Result<()> {
    let store = tempdir()?;
    let client = start(store.path())?;
    let draw = async |prompt, seed| read(&client, &generate(&client, prompt, seed).await?).await;
    let first = draw("a fox", 1).await?;
    assert!(first == draw("a fox", 1).await?);
    assert!(first != draw("a fox", 2).await?);
    assert!(first != draw("a box", 1).await?);
    Ok(())
}

#[tokio::test]
async fn the_narrowest_and_the_flattest_sizes_are_drawn() -> Result<()> {
    let store = tempdir()?;
    let client = start(store.path())?;
    for (width, height) in [(64, 2048), (2048, 64)] {
        let input =
            json!({ "prompt": "a fox", "seed": u32::MAX, "width": width, "height": height });
        let image = client.call_tool("generate_image", input).await?.output()?;
        let png = Picture::check(read(&client, &image).await?)?;
        assert_eq!(png.size(), Size { width, height });
    }
    Ok(())
}

#[tokio::test]
async fn bad_input_is_refused_by_name_and_stores_nothing() -> Result<()> {
    let store = tempdir()?;
    let client = start(store.path())?;
    let cases = [
        (json!({}), "prompt"),
        (json!({ "prompt": " \n" }), "prompt"),
        (json!({ "prompt": "x".repeat(4001) }), "prompt"),
        (json!({ "prompt": "x", "width": 0 }), "width"),
        (json!({ "prompt": "x", "height": 2049 }), "height"),
        (json!({ "prompt": "x", "seed": -1 }), "seed"),
        (json!({ "prompt": "x", "steps": 151 }), "steps"),
        (json!({ "prompt": "x", "model": "sdxl" }), "`sdxl`"),
    ];
    for (input, named) in cases {
        let result = client.call_tool("generate_image", input).await?;
        assert!(result.is_error(), "a bad {named} was accepted");
        assert!(result.text().contains(named), "{}", result.text());
    }
    assert_eq!(fs::read_dir(store.path())?.count(), 0);
    Ok(())
}

#[tokio::test]
async fn a_search_filters_and_gives_the_newest_first() -> Result<()> {
    let store = tempdir()?;
    let client = start(store.path())?;
    let first = generate(&client, "Red Fox", 1).await?;
    let second = generate(&client, "ÉTÉ", 1).await?;
    generate(&client, "grey fox", 1).await?;
    let (time, day) = (&second["created_at"], &text(&first["created_at"])[..10]);

    let cases: [(Value, &[&str]); 9] = [
        (json!({}), &["grey fox", "ÉTÉ", "Red Fox"]),
        (json!({ "query": "FOX" }), &["grey fox", "Red Fox"]),
        (json!({ "query": "été" }), &["ÉTÉ"]),
        (json!({ "model": "procedural", "limit": 1 }), &["grey fox"]),
        (json!({ "model": "proc" }), &[]),
        (json!({ "after": time }), &["grey fox", "ÉTÉ"]),
        (json!({ "before": time }), &["ÉTÉ", "Red Fox"]),
        (json!({ "before": "2020-01-01T00:00:00+09:00" }), &[]),
        (
            json!({ "after": day, "before": day, "query": "red" }),
            &["Red Fox"],
        ),
    ];
    for (input, expected) in cases {
        assert_eq!(search(&client, input.clone()).await?, expected, "{input}");
    }
    for unclear in ["yesterday", "2025-10-03T09:00:00", "2025-02-30"] {
        let refusal = search(&client, json!({ "after": unclear })).await;
        assert!(refusal.unwrap_err().to_string().contains("`after` must be"));
    }
    Ok(())
}

#[tokio::test]
async fn an_id_is_never_a_path() -> Result<()> {
    let parent = tempdir()?;
    let neighbour = generate(&start(&parent.path().join("other"))?, "a secret", 1).await?;
    let client = start(&parent.path().join("store"))?;
    let id = text(&neighbour["id"]);
    let absolute = parent.path().join("other").join(id);
    let absolute = absolute.to_string_lossy().replace('/', "%2F");
    for id in [
        id,
        &format!("..%2Fother%2F{id}"),
        &absolute,
        "..",
        "%00",
        "",
    ] {
        let uri = format!("resource://ai-image-api/image/{id}");
        let error = client.read_resource(&uri).await.unwrap_err();
        assert_eq!(error.code(), Some(NOT_FOUND), "{uri}");
    }
    Ok(())
}

#[tokio::test]
async fn a_damaged_image_hides_no_other() -> Result<()> {
    let store = tempdir()?;
    let client = start(store.path())?;
    let folder = |image: Value| store.path().join(text(&image["id"]));
    generate(&client, "whole", 1).await?;
    fs::write(
        folder(generate(&client, "x", 1).await?).join("image.json"),
        "{",
    )?;
    fs::remove_file(folder(generate(&client, "y", 1).await?).join("image.png"))?;
    assert_eq!(search(&client, json!({})).await?, ["whole"]);
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_start_clears_away_old_drafts_and_nothing_else() -> Result<()> {
    let store = tempdir()?;
    let (old, now) = (SystemTime::UNIX_EPOCH, SystemTime::now());
    let folders = [
        (".ai-image-draft-old", old, false),
        (".ai-image-draft-new", now, true),
        ("holiday photos", old, true),
    ];
    for (name, modified, _) in folders {
        fs::create_dir(store.path().join(name))?;
        File::open(store.path().join(name))?.set_modified(modified)?;
    }
    start(store.path())?;
    for (name, _, stays) in folders {
        assert_eq!(store.path().join(name).exists(), stays, "{name}");
    }
    Ok(())
}

#[test]
fn a_png_that_is_cut_short_anywhere_is_refused() -> Result<()> {
    let (width, height) = (4, 4);
    let png = Picture::png(Size { width, height }, &[200; 48])?;
    assert!(Picture::check(png.bytes().to_vec()).is_ok());
    for length in 0..png.bytes().len() {
        let cut = png.bytes()[..length].to_vec();
        assert!(Picture::check(cut).is_err(), "{length} bytes passed");
    }
    Ok(())
}

#[test]
fn a_mistake_in_the_variables_names_the_one_to_change() {
    let openai = ("AI_IMAGE_BACKEND", "openai");
    let webui = ("AI_IMAGE_BACKEND", "automatic1111");
    let url = ("AI_IMAGE_API_URL", "http://localhost");
    let model = ("AI_IMAGE_MODEL", "m");
    let cases: [(&[_], &str); 9] = [
        (&[("AI_IMAGE_BACKEND", "dalle")], "AI_IMAGE_BACKEND"),
        (&[url], "AI_IMAGE_BACKEND"),
        (&[("AI_IMAGE_API_KEY", "k")], "AI_IMAGE_BACKEND"),
        (&[webui], "AI_IMAGE_API_URL"),
        (
            &[webui, ("AI_IMAGE_API_URL", "localhost:7860")],
            "AI_IMAGE_API_URL",
        ),
        (&[webui, url, ("AI_IMAGE_TIMEOUT", "0")], "AI_IMAGE_TIMEOUT"),
        (&[openai, url], "AI_IMAGE_MODEL"),
        (
            &[openai, url, model, ("AI_IMAGE_RESPONSE_FORMAT", "url")],
            "AI_IMAGE_RESPONSE_FORMAT",
        ),
        (
            &[("AI_IMAGE_PUBLIC_URL", "http://localhost/?a")],
            "AI_IMAGE_PUBLIC_URL",
        ),
    ];
    for (variables, named) in cases {
        let error = config(variables).err().expect(named).to_string();
        assert!(error.contains(named), "{error}");
    }
}
