//! Lines and columns as JavaScript tools count them.

use std::sync::Arc;

use crate::diagnostic::{Place, Source};

/// The word at a position. Both numbers count from 1, and the column counts UTF-16 code units.
pub fn word_at(source: &Arc<Source>, line: usize, column: usize) -> Place {
    let mut lines = source.text.split_inclusive('\n');
    let line_start: usize = lines.by_ref().take(line.saturating_sub(1)).map(str::len).sum();
    let text = lines.next().unwrap_or_default().trim_end_matches('\n');
    let mut units = 0;
    let offset = text.find(|c: char| {
        units += c.len_utf16();
        units >= column
    });
    let (before, rest) = text.split_at(offset.unwrap_or(text.len()));
    let length = rest.find(|c: char| !c.is_alphanumeric() && !"_$".contains(c));
    let start = line_start + before.len();
    Place::new(source, start..start + length.unwrap_or(rest.len()).max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_columns_in_utf16_and_survives_positions_outside_the_text() {
        let source = Source::new("a.tsx", "\u{feff}one\r\n😀 + naïve.x\n");
        let word = |line, column| source.text[word_at(&source, line, column).range].to_owned();
        assert_eq!([word(1, 1), word(2, 6), word(2, 4)], ["one", "naïve", "+"]);
        assert_eq!([word(9, 9), word(0, 0)], ["", "one"]);
    }
}
