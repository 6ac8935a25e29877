//! The skills extension. Each file of a skill is an ordinary resource.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::ErrorData;
use rmcp::model::{self, GetSkillResult, ListResourcesResult, ListSkillsResult, SkillResource};
use sha2::{Digest, Sha256};

use super::{Answered, Engine, quote};
use crate::call::Caller;
use crate::{Contents, Resource, Result, define_resource};

const IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A file's path within its skill, its MIME type and its contents.
pub(crate) type SkillFile = (&'static str, &'static str, &'static [u8]);

/// A skill's entry and its resources. `frontmatter` is JSON.
pub(crate) fn define_skill(
    frontmatter: &str,
    files: &[SkillFile],
) -> Result<(model::Skill, Vec<Resource>)> {
    let frontmatter: model::SkillFrontmatter = serde_json::from_str(frontmatter)?;
    let name = &frontmatter.name;
    let (mut manifest, mut resources) = (Vec::new(), Vec::new());
    for &(path, mime_type, bytes) in files {
        let uri = format!("skill://{name}/{}", utf8_percent_encode(path, IN_PATH));
        let digest = Sha256::digest(bytes)
            .iter()
            .fold("sha256:".into(), |all: String, it| format!("{all}{it:02x}"));
        manifest.push(SkillResource::new(&uri, digest, bytes.len() as u64));
        let read = move |(), _| async move {
            Result::<_>::Ok(
                str::from_utf8(bytes).map_or_else(|_| Contents::blob(bytes), Contents::text),
            )
        };
        let resource = match path {
            "SKILL.md" => define_resource(name, uri, read).description(&frontmatter.description),
            _ => define_resource(format!("{name}/{path}"), uri, read)
                .description(format!("A file of the skill {name}")),
        };
        resources.push(resource.mime_type(mime_type).tag("skill").tag(format!("skill:{name}")));
    }
    let uri = format!("skill://{name}/SKILL.md");
    Ok((model::Skill::new(uri, frontmatter, model::SkillResources::Files(manifest)), resources))
}

impl Engine {
    pub fn list_skills(
        &self,
        caller: Caller,
        cursor: Option<String>,
    ) -> Answered<ListSkillsResult> {
        let files = self.skill_files(caller);
        let shown = self.skills.iter().filter(|skill| files.contains_key(&skill.uri));
        let (skills, next_cursor) = self.page(shown.cloned(), cursor)?;
        Ok(ListSkillsResult { next_cursor, ..ListSkillsResult::with_all_items(skills) })
    }

    pub fn get_skill(&self, caller: Caller, uri: &str) -> Answered<GetSkillResult> {
        let is_shown = self.skill_files(caller).contains_key(uri);
        let skill = self.skills.iter().find(|skill| skill.uri == uri && is_shown);
        skill.cloned().map(GetSkillResult::new).ok_or_else(|| missing("skill", uri))
    }

    pub fn read_directory(
        &self,
        caller: Caller,
        uri: &str,
        cursor: Option<String>,
    ) -> Answered<ListResourcesResult> {
        let folder = format!("{}/", uri.strip_suffix('/').unwrap_or(uri));
        let mut children = BTreeMap::new();
        for (uri, file) in self.skill_files(caller) {
            let Some(rest) = uri.strip_prefix(&folder) else { continue };
            let child = rest.split_once('/').map_or(file, |(name, _)| {
                model::Resource::new(
                    format!("{folder}{name}"),
                    percent_decode_str(name).decode_utf8_lossy(),
                )
                .with_mime_type(model::DIRECTORY_MIME_TYPE)
            });
            children.insert(child.uri.clone(), child);
        }
        if children.is_empty() {
            return Err(missing("directory", uri));
        }
        let (resources, next_cursor) = self.page(children.into_values(), cursor)?;
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources) })
    }

    /// The files that the caller may see, by URI.
    fn skill_files(&self, caller: Caller) -> BTreeMap<String, model::Resource> {
        let cx = self.context(caller.into());
        let mut all: Vec<_> = self.handle.read().resources.values().cloned().collect();
        all.retain(|it| {
            it.listing.uri.starts_with("skill://")
                && it.template.is_none()
                && self.shows(&it.definition, &cx)
        });
        all.iter().map(|it| (it.listing.uri.clone(), it.listing.clone())).collect()
    }
}

fn missing(kind: &str, uri: &str) -> ErrorData {
    ErrorData::invalid_params(format!("no {kind} is at {}: see skills/list", quote(uri)), None)
}
