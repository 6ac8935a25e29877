//! Warnings about what works in a browser, but not in every host.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::settings::FONTS;
use super::view::View;
use crate::diagnostic::{Diagnostic, Place, Source};
use crate::project::Project;

pub fn fonts(project: &Project, view: &View, inputs: &BTreeSet<PathBuf>) -> Option<Diagnostic> {
    let is_font = |it: &&PathBuf| FONTS.iter().any(|font| it.extension() == Some(font.as_ref()));
    let mut fonts = inputs.iter().filter(is_font).peekable();
    fonts.peek()?;
    let warning = Diagnostic::warning("hosts block fonts that are inlined in a view")
        .in_file(view.file)
        .help(
            "use the host's `var(--font-sans)`, or serve the font from a domain \
             that the tool's `app()` lists in `resource_domains`",
        );
    Some(fonts.fold(warning, |warning, font| {
        warning.note(format!("`{}` became a `data:` URL", project.relative(font)))
    }))
}

pub fn frames(project: &Project, view: &View) -> Option<Diagnostic> {
    const CALL: &str = ".frame_domains(";
    let text = fs::read_to_string(project.root.join(view.rust_file)).ok()?;
    let source = Source::new(view.rust_file, &text);
    let (start, _) = source.text.match_indices(CALL).find(|(start, _)| {
        let line = source.text[..*start].rsplit('\n').next();
        !line.unwrap_or_default().trim_start().starts_with("//")
    })?;
    Some(
        Diagnostic::warning("some hosts block frames inside a view, whatever it declares")
            .at(Place::new(&source, start + 1..start + CALL.len() - 1), "")
            .help("give the view another way to the same content, such as `openLink`"),
    )
}
