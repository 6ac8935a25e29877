//! Reading one Rust file into a syntax tree, within limits that keep syn from overflowing the stack.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use proc_macro2::{Delimiter, Spacing, Span, TokenStream, TokenTree};

use super::{is_keyword, place};
use crate::diagnostic::{Diagnostic, Place, Source};

const MAX_MEBIBYTES: u64 = 4;
/// The deepest nesting of `(`, `[` and `{`.
const MAX_BRACKETS: usize = 128;
/// syn also recurses without brackets (`&&&T`, `A<A<T>>`, `a = b = c`), once a token at most.
const MAX_CHAIN: usize = 4096;

/// `name` is the path as messages show it.
pub fn read(path: &Path, name: String) -> Result<Arc<Source>> {
    let limit = MAX_MEBIBYTES << 20;
    let mut bytes = Vec::with_capacity(8 << 10);
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|error| Diagnostic::error(format!("cannot read `{name}`: {error}")))?;
    if bytes.len() as u64 > limit {
        bail!(
            Diagnostic::error(format!("a Rust file can hold at most {MAX_MEBIBYTES} MiB"))
                .in_file(name)
                .help("split it, or move its data to a file that `include_bytes!` reads"),
        );
    }
    match str::from_utf8(&bytes) {
        Ok(text) => Ok(Source::new(name, text)),
        Err(_) => {
            let source = Source::new(name, &String::from_utf8_lossy(&bytes));
            let at = source.text.find('\u{fffd}').unwrap_or(0);
            bail!(
                Diagnostic::error("a Rust file must be UTF-8")
                    .at(Place::new(&source, at..at + 1), "this is not")
                    .help("save the file with the encoding UTF-8")
            )
        }
    }
}

pub fn parse(source: &Arc<Source>) -> Result<syn::File> {
    let text = &source.text;
    // A shebang becomes a comment of the same length, so that offsets stay true.
    let tokens = match text.strip_prefix("#!") {
        Some(rest) if rest.trim_start_matches(' ').starts_with('/') => format!("//{rest}").parse(),
        _ => text.parse::<TokenStream>(),
    };
    let tokens = tokens.map_err(|error| {
        let start = error.span().byte_range().start;
        Diagnostic::error(
            "syntax error: a bracket, quote or comment has no partner, or a character is not Rust",
        )
        .at(Place::new(source, start..start + 1), "")
        .help("`cargo check` may say more")
    })?;
    let brackets = || text.bytes().filter(|byte| b"([{".contains(byte)).count();
    if text.len() > MAX_CHAIN || brackets() > MAX_BRACKETS {
        check_nesting(tokens.clone(), 0, Some(0)).map_err(|(span, rule)| {
            let start = span.byte_range().start;
            Diagnostic::error(rule)
                .at(Place::new(source, start..start + 1), "past the limit here")
                .help("name the inner parts with `let`, `fn` or `type`")
        })?;
    }
    let file = syn::parse2(tokens).map_err(|error| {
        let mut at = place(source, error.span());
        // The end of the input has no span of its own.
        if at.range == (0..0) {
            let end = text.trim_end().len();
            at = Place::new(source, end.saturating_sub(1)..end);
        }
        Diagnostic::error(format!("syntax error: {error}"))
            .at(at, "")
            .help("`cargo check` may say more")
    })?;
    Ok(file)
}

/// The tokens since the last point at which the parser is sure to be back at the start of its group.
#[derive(Default)]
struct Chain {
    length: usize,
    open_angles: usize,
    in_closure_parameters: bool,
    has_operator_bar: bool,
}

/// `outer` is the length of the chains around this group, or `None` in a macro, which is not parsed.
fn check_nesting(
    tokens: TokenStream,
    depth: usize,
    outer: Option<usize>,
) -> Result<(), (Span, String)> {
    let mut chain = Chain::default();
    let (mut last, mut before_last) = (None, None);
    for token in tokens {
        let follows = |character| is_punct(last.as_ref(), character);
        let follows_block =
            matches!(&last, Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::Brace);
        chain.length += 1;
        match &token {
            TokenTree::Punct(punct) => match punct.as_char() {
                ';' => chain = Chain::default(),
                '>' if follows('=') => chain = Chain::default(),
                ',' if chain.open_angles == 0 && !chain.in_closure_parameters => chain.length = 0,
                '<' => chain.open_angles += 1,
                '>' if !follows('-') => chain.open_angles = chain.open_angles.saturating_sub(1),
                '|' if chain.in_closure_parameters => chain.in_closure_parameters = false,
                // The second half of the operator `||`.
                '|' if follows('|') && chain.has_operator_bar => chain.has_operator_bar = false,
                '|' => {
                    chain.has_operator_bar =
                        is_operand(last.as_ref()) && punct.spacing() == Spacing::Joint;
                    chain.in_closure_parameters = !is_operand(last.as_ref());
                }
                '#' if follows_block => chain = Chain::default(),
                '#' => chain.length -= 1,
                '!' if follows('#') => chain.length -= 1,
                _ => {}
            },
            TokenTree::Ident(word) => {
                if follows_block && word != "else" && word != "as" && word != "in" {
                    chain = Chain::default();
                }
            }
            TokenTree::Group(group) => {
                if depth == MAX_BRACKETS {
                    let rule = format!("brackets can nest at most {MAX_BRACKETS} deep");
                    return Err((group.span_open(), rule));
                }
                if follows('#') || follows('!') && is_punct(before_last.as_ref(), '#') {
                    chain.length -= 1;
                }
                let in_macro = follows('!') && is_name(before_last.as_ref());
                let outer = outer.filter(|_| !in_macro).map(|outer| outer + chain.length);
                check_nesting(group.stream(), depth + 1, outer)?;
            }
            // `<< 3` is a shift.
            TokenTree::Literal(_) if follows('<') && is_punct(before_last.as_ref(), '<') => {
                chain.open_angles = chain.open_angles.saturating_sub(2);
            }
            TokenTree::Literal(_) => {}
        }
        if outer.is_some_and(|outer| outer + chain.length > MAX_CHAIN) {
            let rule = format!("an expression or a type can chain at most {MAX_CHAIN} tokens");
            return Err((token.span(), rule));
        }
        before_last = last.replace(token);
    }
    Ok(())
}

fn is_punct(token: Option<&TokenTree>, character: char) -> bool {
    matches!(token, Some(TokenTree::Punct(punct)) if punct.as_char() == character)
}

fn is_name(token: Option<&TokenTree>) -> bool {
    matches!(token, Some(TokenTree::Ident(word)) if !is_keyword(&word.to_string()))
}

fn is_operand(token: Option<&TokenTree>) -> bool {
    is_name(token) || matches!(token, Some(TokenTree::Literal(_) | TokenTree::Group(_)))
}
