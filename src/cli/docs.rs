//! `chapplin docs`: the manual, from inside the CLI.

use anyhow::{Result, bail};

use super::{print, usage_error};

/// Print a page of the manual, or list the pages
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chapplin docs
  chapplin docs tools | less
  chapplin docs tools.md#errors  one section, named as in a link")]
pub struct Args {
    /// A page's name, with `#section` for a part of it
    page: Option<String>,
}

struct Page {
    name: &'static str,
    text: &'static str,
}

macro_rules! page {
    ($name:literal) => {
        Page {
            name: $name,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/", $name, ".md")),
        }
    };
}

/// Every `docs/*.md`, as `build.rs` lists them.
const PAGES: &[Page] = &include!(concat!(env!("OUT_DIR"), "/pages.rs"));

struct Heading<'a> {
    offset: usize,
    level: usize,
    title: &'a str,
}

pub fn run(args: &Args) -> Result<()> {
    let Some(link) = &args.page else {
        list();
        return Ok(());
    };
    let link = link.to_lowercase();
    let (name, anchor) = link.split_once('#').unwrap_or((&link, ""));
    let name = name.trim_start_matches("docs/").trim_end_matches(".md");
    let Some(page) = PAGES.iter().find(|page| page.name == name) else {
        let names: Vec<_> = PAGES.iter().map(|page| page.name.to_owned()).collect();
        bail!(unknown("the manual has no page", name, &names));
    };
    print::data(if anchor.is_empty() { page.text } else { section(page, anchor)? });
    Ok(())
}

fn list() {
    let width = PAGES.iter().map(|page| page.name.len()).max().unwrap_or_default();
    for Page { name, text } in PAGES {
        let title = headings(text).first().map_or("", |heading| heading.title);
        print::data(format_args!("{name:width$}  {title}\n"));
    }
    print::line("\n`chapplin docs PAGE` prints one. Start with `getting-started`.");
}

/// From the heading that `anchor` names to the next one of its level or above.
fn section(page: &Page, anchor: &str) -> Result<&'static str> {
    let headings = headings(page.text);
    let anchors: Vec<_> = headings.iter().map(|heading| anchor_of(heading.title)).collect();
    let Some(index) = anchors.iter().position(|it| it == anchor) else {
        bail!(unknown(&format!("`{}` has no section", page.name), anchor, &anchors));
    };
    let start = &headings[index];
    let next = headings[index + 1..].iter().find(|heading| heading.level <= start.level);
    Ok(&page.text[start.offset..next.map_or(page.text.len(), |heading| heading.offset)])
}

fn headings(text: &str) -> Vec<Heading<'_>> {
    let mut headings = Vec::new();
    let (mut offset, mut in_code) = (0, false);
    for line in text.split_inclusive('\n') {
        in_code ^= line.starts_with("```");
        let rest = line.trim_start_matches('#');
        let level = line.len() - rest.len();
        if !in_code && level > 0 && rest.starts_with(' ') {
            headings.push(Heading { offset, level, title: rest.trim() });
        }
        offset += line.len();
    }
    headings
}

/// By GitHub's rule, which the manual's links follow.
fn anchor_of(title: &str) -> String {
    let dashed = title.to_lowercase().replace(' ', "-");
    dashed.chars().filter(|&c| c.is_alphanumeric() || c == '-' || c == '_').collect()
}

fn unknown(problem: &str, asked: &str, known: &[String]) -> clap::Error {
    let likeness = |name: &&String| strsim::jaro_winkler(asked, name);
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let tip = nearest.filter(|it| likeness(it) > 0.8).map(|it| format!("; did you mean `{it}`?"));
    let (asked, tip, known) = (asked.escape_debug(), tip.unwrap_or_default(), known.join(", "));
    usage_error("docs", &format!("{problem} `{asked}`{tip}\n  [possible values: {known}]"))
}
