//! Client ID metadata documents. A stranger chooses the URL, so the fetch must not reach a private
//! network: it connects only to addresses that it has checked, with no proxy and no redirect.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use axum::http::{StatusCode, Uri};
use serde_json::Value;
use tokio::sync::Semaphore;
use ureq::config::Config;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

use super::client::Client;
use crate::auth::oauth::cache::Cache;
use crate::auth::oauth::http::{Http, blocking, read_reply};
use crate::auth::oauth::token::strings;
use crate::auth::oauth::url::plain_url;

const MAX_URL: usize = 512;
const MAX_SIZE: u64 = 16 * 1024;
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_FETCHES: usize = 16;
const MAX_CACHED: usize = 256;
const CACHE_TIME: Duration = Duration::from_secs(10 * 60);
/// Where the best-known hosts keep their documents.
const KNOWN_SITES: [&str; 3] = ["claude.ai", "chatgpt.com", "vscode.dev"];

pub(super) struct Documents {
    http: Http,
    private_hosts: Vec<String>,
    /// For the known sites and the private hosts, so that a stranger's slow or countless documents
    /// cannot keep their users out.
    reserved: Pool,
    common: Pool,
}

/// A cache, and a limit on the fetches that fill it.
struct Pool {
    clients: Cache<Client>,
    permits: Arc<Semaphore>,
}

/// Refuses a name unless every one of its addresses is public.
#[derive(Debug)]
struct PublicOnly<R>(R);

impl Documents {
    pub fn new(http: Http, private_hosts: Vec<String>) -> Self {
        let pool = || Pool {
            clients: Cache::new(MAX_CACHED, CACHE_TIME),
            permits: Arc::new(Semaphore::new(MAX_FETCHES)),
        };
        Self { http, private_hosts, reserved: pool(), common: pool() }
    }

    /// The error completes the sentence "the document …".
    pub async fn client(&self, id: &str) -> Result<Client, &'static str> {
        let url = document_url(id).ok_or("must be at an https URL that has a path")?;
        let clients = &self.pool_for(&url).clients;
        if let Some(client) = clients.get(id) {
            return Ok(client);
        }
        // The reason stays in the log, so that nobody can map a network by the answers.
        let document = self.fetch(url).await.map_err(|why| {
            tracing::info!("cannot fetch the client document {id}: {why}");
            "cannot be fetched"
        })?;
        let client = read_document(id, &document)?;
        clients.insert(id.to_owned(), client.clone());
        Ok(client)
    }

    fn pool_for(&self, url: &Uri) -> &Pool {
        // With a port, even a known site can be made to hang.
        let is_known = url.authority().is_some_and(|it| KNOWN_SITES.contains(&it.as_str()));
        if is_known || self.is_private(url) { &self.reserved } else { &self.common }
    }

    fn is_private(&self, url: &Uri) -> bool {
        self.private_hosts.contains(&url.host().unwrap_or_default().to_ascii_lowercase())
    }

    async fn fetch(&self, url: Uri) -> Result<Value, String> {
        let permit = self.pool_for(&url).permits.clone().acquire_owned();
        let permit = tokio::time::timeout(TIMEOUT, permit).await;
        let permit = permit.map_err(|_| format!("{MAX_FETCHES} others are being fetched"))?;
        let config = self.http.config(&url).proxy(None).timeout_global(Some(TIMEOUT)).build();
        let agent = if self.is_private(&url) {
            config.new_agent()
        } else {
            let resolver = PublicOnly(DefaultResolver::default());
            ureq::Agent::with_parts(config, DefaultConnector::default(), resolver)
        };
        blocking(move || {
            let _held_until_the_answer = permit;
            let reply = agent.get(url).call().and_then(|response| read_reply(response, MAX_SIZE));
            match reply.map_err(|error| error.to_string())? {
                reply if reply.status == StatusCode::OK => Ok(reply.body),
                reply => Err(format!("it answers {}", reply.status)),
            }
        })
        .await
    }
}

fn document_url(id: &str) -> Option<Uri> {
    let url = plain_url(id).filter(|_| id.starts_with("https://") && id.len() <= MAX_URL)?;
    let has_dot_segment = url.path().split('/').any(|segment| matches!(segment, "." | ".."));
    (url.path() != "/" && !has_dot_segment).then_some(url)
}

fn read_document(id: &str, document: &Value) -> Result<Client, &'static str> {
    if document["client_id"] != id {
        return Err("must be JSON whose `client_id` is its own URL");
    }
    // ChatGPT prefers another method, and names `none` only in the list.
    let method = document["token_endpoint_auth_method"].as_str().unwrap_or("none");
    let mut methods = strings(&document["token_endpoint_auth_methods_supported"]).chain([method]);
    if !methods.any(|method| method == "none") {
        return Err("must allow the authentication method `none`");
    }
    Ok(Client::from_metadata(document))
}

impl<R: Resolver> Resolver for PublicOnly<R> {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = self.0.resolve(uri, config, timeout)?;
        if let Some(private) = addresses.iter().find(|address| !is_public(address.ip())) {
            return Err(std::io::Error::other(format!("{} is not public", private.ip())).into());
        }
        Ok(addresses)
    }
}

/// By IANA's registries of special-purpose addresses.
fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 0, 0 | 2, _]
                | [192, 88, 99, _]
                | [192, 168, ..]
                | [198, 18 | 19, ..]
                | [198, 51, 100, _]
                | [203, 0, 113, _]
                // Azure's platform address, which only looks public.
                | [168, 63, 129, 16]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64, by which a network with only IPv6 reaches the IPv4 address in the last 32 bits.
            [0x64, 0xff9b, 0, 0, 0, 0, ..] => {
                is_public(Ipv4Addr::from_bits(address.to_bits() as u32).into())
            }
            // Teredo and other protocols, documentation, 6to4, and ISATAP.
            [0x2001, 0..0x200 | 0xdb8, ..] | [0x3fff, 0..0x1000, ..] | [0x2002, ..] => false,
            [_, _, _, _, 0 | 0x200, 0x5efe, _, _] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Gives these addresses for any name. The tests only resolve, and never connect.
    #[derive(Debug)]
    struct Fake(Vec<IpAddr>);

    impl Resolver for Fake {
        fn resolve(
            &self,
            _: &Uri,
            _: &Config,
            _: NextTimeout,
        ) -> Result<ResolvedSocketAddrs, ureq::Error> {
            let mut addresses = self.empty();
            self.0.iter().for_each(|&address| addresses.push((address, 443).into()));
            Ok(addresses)
        }
    }

    fn passes(addresses: &str) -> bool {
        let fake = Fake(addresses.split(',').map(|address| address.parse().unwrap()).collect());
        let url = Uri::from_static("https://app.example.test/client.json");
        PublicOnly(fake).resolve(&url, &Config::default(), NextTimeout::default()).is_ok()
    }

    #[test]
    fn a_name_with_any_private_address_is_refused() {
        let private = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 \
            172.31.255.255 192.0.0.1 192.0.2.1 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255 \
            :: ::1 fe80::1 fc00::1 fd12::1 fec0::1 ff02::1 2001:db8::1 \
            ::ffff:10.0.0.1 ::10.0.0.1 ::ffff:0:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b::127.0.0.1 \
            64:ff9b:1::10.0.0.1 2002:a00:1:: 2001:0:1:2:3:4:f5ff:fffe 2a00::5efe:10.0.0.1 \
            11.0.0.1,10.0.0.1 2a00::1,::1";
        for addresses in private.split(' ') {
            assert!(!passes(addresses), "{addresses}");
        }
        let public = "11.0.0.1 100.128.0.1 172.32.0.1 2a00::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1";
        for addresses in public.split(' ') {
            assert!(passes(addresses), "{addresses}");
        }
    }

    #[test]
    fn strangers_use_up_neither_the_fetches_nor_the_cache_of_a_known_site() {
        let documents = Documents::new(Http::new().unwrap(), vec!["apps.example.test".into()]);
        let pool = |site| documents.pool_for(&format!("https://{site}/id").parse().unwrap());
        pool("claude.ai").clients.insert("id".into(), Client::from_metadata(&Value::Null));
        let strangers = &pool("stranger.example.test");
        let _all = strangers.permits.try_acquire_many(MAX_FETCHES as u32).unwrap();
        for number in 0..=MAX_CACHED {
            strangers.clients.insert(number.to_string(), Client::from_metadata(&Value::Null));
        }
        assert!(pool("claude.ai").clients.get("id").is_some());
        for (site, free) in [
            ("claude.ai", MAX_FETCHES),
            ("apps.example.test:8443", MAX_FETCHES),
            ("claude.ai:81", 0),
            ("claude.ai.example.test", 0),
        ] {
            assert_eq!(pool(site).permits.available_permits(), free, "{site}");
        }
    }

    #[test]
    fn an_id_is_an_https_url_with_a_plain_path() {
        assert!(document_url("https://app.example.test/oauth/client.json").is_some());
        for id in [
            "http://app.example.test/client.json",
            "https://app.example.test",
            "https://app.example.test/a/../client.json",
            "https://user@app.example.test/client.json",
            "https://app.example.test/client.json#part",
        ] {
            assert!(document_url(id).is_none(), "{id}");
        }
    }

    #[test]
    fn a_document_names_itself_and_needs_no_secret() {
        let id = "https://app.example.test/client.json";
        let mut document =
            json!({ "client_id": id, "token_endpoint_auth_method": "private_key_jwt" });
        assert!(read_document(id, &document).is_err());
        document["token_endpoint_auth_methods_supported"] = json!(["private_key_jwt", "none"]);
        assert!(read_document(id, &document).is_ok());
        assert!(read_document("https://other.example.test/client.json", &document).is_err());
    }
}
