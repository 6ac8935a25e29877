//! A container image as an OCI archive, written without a container engine.
//!
//! It has two layers, so that a new release uploads only the second: the system, and the server.

mod layer;
mod libraries;

use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{About, sha256, without_nulls};
use layer::Tar;
use libraries::Needs;

/// The number that other minimal images also give their user.
const USER: u64 = 65532;
/// The working folder, which the server may write to.
const HOME: &str = "data";
const CERTIFICATES: &str = "etc/ssl/certs/ca-certificates.crt";
const MEDIA_TYPE: &str = "application/vnd.oci.image";

/// The name that the image has once it is loaded.
pub fn reference(about: &About) -> String {
    format!("localhost/{}:latest", about.ascii_name())
}

pub fn archive(about: &About, executable: &Path, binary: &[u8]) -> Result<Vec<u8>> {
    let needs = Needs::of(executable, binary)?;
    let program = format!("usr/local/bin/{}", about.name());
    let mut server = Tar::default();
    server.file(&program, 0o755, binary)?;
    let layers = [system(&needs)?, server.finish()?];

    let mut archive = Tar::default();
    let mut add_blob = |kind: &str, bytes: &[u8]| -> Result<Value> {
        let hash = sha256(bytes);
        archive.file(&format!("blobs/sha256/{hash}"), 0o644, bytes)?;
        let (media_type, digest) = (format!("{MEDIA_TYPE}.{kind}"), format!("sha256:{hash}"));
        Ok(json!({ "mediaType": media_type, "digest": digest, "size": bytes.len() }))
    };
    let config = json!({
        "architecture": needs.architecture,
        "os": "linux",
        "config": process(about, &program, &needs),
        "rootfs": {
            "type": "layers",
            "diff_ids": layers.each_ref().map(|layer| format!("sha256:{}", sha256(layer))),
        },
        "history": [{ "created_by": "chapplin: the system" }, { "created_by": "chapplin: the server" }],
    });
    let config = add_blob("config.v1+json", config.to_string().as_bytes())?;
    let layers = layers.iter().map(|it| add_blob("layer.v1.tar+gzip", &layer::gzip(it)?));
    let layers = layers.collect::<Result<Vec<_>>>()?;
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": format!("{MEDIA_TYPE}.manifest.v1+json"),
        "config": config,
        "layers": layers,
    });
    let mut manifest = add_blob("manifest.v1+json", manifest.to_string().as_bytes())?;
    manifest["platform"] = json!({ "architecture": needs.architecture, "os": "linux" });
    manifest["annotations"] = json!({
        "org.opencontainers.image.ref.name": "latest",
        "io.containerd.image.name": reference(about),
    });

    let index = json!({
        "schemaVersion": 2,
        "mediaType": format!("{MEDIA_TYPE}.index.v1+json"),
        "manifests": [manifest],
    });
    // `docker load` reads this file, unless it keeps its images in containerd.
    let path =
        |blob: &Value| format!("blobs/{}", crate::client::text(&blob["digest"]).replace(':', "/"));
    let for_docker = json!([{
        "Config": path(&config),
        "RepoTags": [reference(about)],
        "Layers": layers.iter().map(path).collect::<Vec<_>>(),
    }]);
    let layout = json!({ "imageLayoutVersion": "1.0.0" });
    for (name, contents) in
        [("oci-layout", layout), ("index.json", index), ("manifest.json", for_docker)]
    {
        archive.file(name, 0o644, contents.to_string().as_bytes())?;
    }
    archive.finish()
}

fn system(needs: &Needs) -> Result<Vec<u8>> {
    let mut layer = Tar::default();
    layer.folder(HOME, 0o755, USER)?;
    layer.folder("tmp", 0o1777, 0)?;
    let users =
        format!("root:x:0:0::/:/sbin/nologin\nnonroot:x:{USER}:{USER}::/{HOME}:/sbin/nologin\n");
    let texts = [
        ("etc/passwd", users),
        ("etc/group", format!("root:x:0:\nnonroot:x:{USER}:\n")),
        ("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n".to_owned()),
        (CERTIFICATES, root_certificates()),
    ];
    for (path, text) in texts {
        layer.file(path, 0o644, text.as_bytes())?;
    }
    for (path, contents) in &needs.libraries {
        layer.file(path.trim_start_matches('/'), 0o755, contents)?;
    }
    layer.finish()
}

fn process(about: &About, program: &str, needs: &Needs) -> Value {
    let mut env = vec![
        "PATH=/usr/local/bin".to_owned(),
        format!("HOME=/{HOME}"),
        format!("SSL_CERT_FILE=/{CERTIFICATES}"),
        // Nothing outside a container can reach its loopback. `Host` is still checked.
        "CHAPPLIN_HOST=0.0.0.0".to_owned(),
    ];
    let public_host = about.settings.url.as_ref().and_then(|url| url.split('/').nth(2));
    env.extend(public_host.map(|host| format!("CHAPPLIN_ALLOW_HOST={host}")));
    env.extend(needs.search_path().map(|path| format!("LD_LIBRARY_PATH={path}")));
    let package = about.package;
    without_nulls(json!({
        "User": format!("{USER}:{USER}"),
        "Entrypoint": [format!("/{program}")],
        "WorkingDir": format!("/{HOME}"),
        "Env": env,
        "ExposedPorts": { "3000/tcp": {} },
        "Labels": {
            "org.opencontainers.image.title": about.name(),
            "org.opencontainers.image.version": package.version.to_string(),
            "org.opencontainers.image.description": package.description,
            "org.opencontainers.image.licenses": package.license,
            "org.opencontainers.image.source": about.repository(),
            "io.modelcontextprotocol.server.name": about.registry_name(),
        },
    }))
}

/// Mozilla's, and not this machine's, which may trust a company's proxy.
fn root_certificates() -> String {
    let pem = |der: &[u8]| {
        let lines: String =
            der.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
        format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
    };
    webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().map(|certificate| pem(certificate)).collect()
}
