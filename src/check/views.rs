//! The rules for a view: that it can be read, and what its metadata declares.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::urls::{self, Origin};
use super::{Directory, Finding, Locator, Options, Subject, Survey};
use crate::client::{entries, items, text};
use crate::diagnostic::{Diagnostic, Source};

const MIME_TYPE: &str = "text/html;profile=mcp-app";
/// The type of a view that was written for ChatGPT alone.
const CHATGPT_MIME_TYPE: &str = "text/html+skybridge";
const CLAUDE_DOMAIN: &str = ".claudemcpcontent.com";
const SET_PUBLIC_URL: &str =
    r#"`define_app().public_url("https://example.com/mcp")` gives each host its own form"#;

pub struct View<'a> {
    tool: &'a str,
    uri: &'a str,
    contents: Result<&'a Value, &'a str>,
    /// That of the contents, else that of the list entry, as hosts read it.
    meta: &'a Value,
}

impl<'a> View<'a> {
    pub fn new(tool: &'a Value, uri: &'a str, survey: &'a Survey) -> Self {
        let contents = survey.views[uri].as_ref().map_err(String::as_str);
        let listed = survey.listing.resources.iter().find(|it| it["uri"] == uri);
        let metas = contents.iter().copied().chain(listed).map(|it| &it["_meta"]);
        let meta = metas.clone().find(|it| it["ui"].is_object()).or(metas.clone().next());
        Self { tool: text(&tool["name"]), uri, contents, meta: meta.unwrap_or(&Value::Null) }
    }

    pub fn check(&self, options: &Options) -> Vec<Finding> {
        let Self { tool, uri, .. } = self;
        let contents = match self.contents {
            Ok(contents) => contents,
            Err(reason) => {
                let unreadable = Diagnostic::error(format!("the view of `{tool}` cannot be read"))
                    .note(format!("reading `{uri}`: {reason}"))
                    .help("serve a resource at that URI, or take it out of the tool's `_meta`");
                return vec![Subject::Tool((*tool).into()).finding(unreadable)];
            }
        };
        let mut findings = Vec::new();
        let mime_type = text(&contents["mimeType"]).replace(' ', "");
        let for_chatgpt = options.directory == Some(Directory::Chatgpt);
        let is_known = mime_type == MIME_TYPE || (for_chatgpt && mime_type == CHATGPT_MIME_TYPE);
        if !uri.starts_with("ui://") || !is_known {
            let refused = Diagnostic::error(format!("hosts do not show the view of `{tool}`"))
                .note(format!("it is `{uri}`, of the type `{mime_type}`"))
                .help(format!("serve it at a `ui://` URI, as `{MIME_TYPE}`"));
            findings.push(self.about("", refused));
        }
        findings.extend(self.check_csp(contents, options.directory));
        findings.extend(self.check_domains(options));
        findings
    }

    fn about(&self, written: &str, diagnostic: Diagnostic) -> Finding {
        Subject::App(self.tool.into(), written.into()).finding(diagnostic)
    }

    fn check_csp(&self, contents: &Value, directory: Option<Directory>) -> Vec<Finding> {
        let (tool, csp) = (self.tool, &self.meta["ui"]["csp"]);
        let mut findings = Vec::new();
        let own = &contents["_meta"];
        if !own["ui"]["csp"].is_object() && !own["openai/widgetCSP"].is_object() {
            let message = format!("the contents of the view of `{tool}` declare no CSP");
            let missing = match directory {
                Some(Directory::Chatgpt) => Diagnostic::error(message),
                _ => Diagnostic::warning(message),
            };
            let help = "ChatGPT asks for `_meta.ui.csp` there, if only with empty lists";
            findings.push(self.about("", missing.help(help)));
        }
        for (list, origin) in
            entries(csp).flat_map(|(list, all)| items(all).iter().map(move |it| (list, text(it))))
        {
            let message = format!("`{origin}`, in `{list}` of the view of `{tool}`,");
            let diagnostic = match Origin::parse(origin) {
                None => Diagnostic::error(format!("{message} is not an origin"))
                    .help("write `https://example.com` or `https://*.example.com`"),
                Some(parsed) if directory.is_some() && !parsed.is_public() => {
                    Diagnostic::error(format!("{message} is not public and secure"))
                        .help("a listed view runs on other people's machines: use `https` or `wss`")
                }
                Some(_) => continue,
            };
            findings.push(self.about(origin, diagnostic));
        }
        if !items(&csp["frameDomains"]).is_empty() {
            let frames = Diagnostic::warning(format!("the view of `{tool}` declares frames"))
                .help("Claude restricts them, and ChatGPT's directory asks for a reason for each");
            findings.push(self.about("frame_domains", frames));
        }
        findings
    }

    fn check_domains(&self, options: &Options) -> Option<Finding> {
        let (tool, domain) = (self.tool, self.meta["ui"]["domain"].as_str());
        if options.directory == Some(Directory::Chatgpt) {
            let declared = self.meta["openai/widgetDomain"].as_str().or(domain);
            return declared.is_none_or(|it| !it.starts_with("https://")).then(|| {
                let rule = format!("ChatGPT's directory may ask the view of `{tool}` for a domain");
                self.about("", Diagnostic::warning(rule).help(SET_PUBLIC_URL))
            });
        }
        let domain = domain?;
        let is_hash = |it: &str| it.len() == 32 && it.bytes().all(|it| it.is_ascii_hexdigit());
        let note = match options.public_url.map(|url| (url, claude_domain(url))) {
            Some((_, expected)) if expected == domain => return None,
            Some((url, expected)) => format!("for `{url}` it must be `{expected}`, or absent"),
            None if domain.strip_suffix(CLAUDE_DOMAIN).is_some_and(is_hash) => return None,
            None => {
                format!("it must be a hash of the server's URL and `{CLAUDE_DOMAIN}`, or absent")
            }
        };
        let rule = format!("Claude refuses the view of `{tool}`, for its domain `{domain}`");
        Some(self.about(domain, Diagnostic::error(rule).note(note).help(SET_PUBLIC_URL)))
    }

    /// Without the view's source, its HTML is read instead.
    pub fn blocked_urls(&self, locator: &Locator) -> Vec<Diagnostic> {
        let Ok(contents) = self.contents else { return Vec::new() };
        let csp = &self.meta["ui"]["csp"];
        match locator.view_sources(self.tool) {
            Some(sources) => urls::blocked(self.tool, csp, &sources),
            None => urls::blocked_in_html(
                self.tool,
                csp,
                &Source::new(self.uri, text(&contents["text"])),
            ),
        }
    }
}

fn claude_domain(url: &str) -> String {
    let hash: String = Sha256::digest(url)[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    hash + CLAUDE_DOMAIN
}
