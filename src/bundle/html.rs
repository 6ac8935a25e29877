//! The page around a view, and the escaping that keeps inline code inside its element.

pub fn page(title: &str, script: &str, styles: &str) -> String {
    format!(
        "<!doctype html>\n\
         <html>\n\
         <head>\n\
         <meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n\
         <title>{}</title>\n\
         <style>{}</style>\n\
         </head>\n\
         <body>\n\
         <div id=\"root\"></div>\n\
         <script type=\"module\">{}</script>\n\
         </body>\n\
         </html>\n",
        title.replace('&', "&amp;").replace('<', "&lt;"),
        escape_styles(styles.trim_end()),
        escape_script(script.trim_end()),
    )
}

/// `</script` ends the element, and after `<!--` the real end tag can be missed.
///
/// In esbuild's output both occur only in strings, regular expressions and comments. These two
/// spellings mean the same in all of them; `<\!--` fails in a Unicode expression, and `\x3C!--` in
/// the lookbehind `(?<!--)`.
fn escape_script(script: &str) -> String {
    rewrite_end_tags(script, "script", |first| format!("<\\/{first}")).replace("<!--", "<!-\\x2D")
}

/// An escaped letter means the same in a name, a string and a URL.
fn escape_styles(styles: &str) -> String {
    rewrite_end_tags(styles, "style", |first| format!("</\\{:x} ", u32::from(first)))
}

/// Replaces `</` and the first letter, wherever `element` follows in any case.
fn rewrite_end_tags(text: &str, element: &str, opening: impl Fn(char) -> String) -> String {
    let mut parts = text.split("</");
    let mut escaped = String::with_capacity(text.len());
    escaped.extend(parts.next());
    for part in parts {
        match part.get(..element.len()) {
            Some(name) if name.eq_ignore_ascii_case(element) => {
                escaped.push_str(&opening(char::from(name.as_bytes()[0])));
                escaped.push_str(&part[1..]);
            }
            _ => escaped.extend(["</", part]),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const MARKUP: &str = "(<|/|!|-|>|</|<!--|[sS]cript|SCRIPT|[sS]tyle|STYLE|é|天| ){0,24}";

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_script_stays_in_its_element_and_loses_nothing(text in MARKUP) {
            let escaped = escape_script(&text);
            prop_assert!(!escaped.to_lowercase().contains("</script"));
            prop_assert!(!escaped.contains("<!--"));
            prop_assert_eq!(escaped.replace("\\/", "/").replace("\\x2D", "-"), text);
        }

        #[test]
        fn styles_stay_in_their_element_and_lose_nothing(text in MARKUP) {
            let escaped = escape_styles(&text);
            prop_assert!(!escaped.to_lowercase().contains("</style"));
            prop_assert_eq!(escaped.replace("\\73 ", "s").replace("\\53 ", "S"), text);
        }
    }

    #[test]
    fn a_title_stays_text() {
        assert!(page("</title>&", "", "").contains("<title>&lt;/title>&amp;</title>"));
    }
}
