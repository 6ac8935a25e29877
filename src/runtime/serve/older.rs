//! Content for clients of older revisions, which refuse a whole result over one block they do not know.

use rmcp::model::{ContentBlock, ProtocolVersion};

/// Puts text in place of each block that came after the client's revision.
pub(super) fn adapt<'a>(
    blocks: impl IntoIterator<Item = &'a mut ContentBlock>,
    revision: Option<ProtocolVersion>,
) {
    let Some(revision) = revision else { return };
    for block in blocks {
        let text = match &*block {
            ContentBlock::ResourceLink(link) if revision < ProtocolVersion::V_2025_06_18 => {
                format!("{}: {}", link.name, link.uri)
            }
            ContentBlock::Audio(_) if revision < ProtocolVersion::V_2025_03_26 => {
                "(a sound, which this client cannot receive)".to_owned()
            }
            _ => continue,
        };
        *block = ContentBlock::text(text);
    }
}
