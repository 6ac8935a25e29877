//! Seeded property tests of arguments and URIs.

use std::collections::BTreeMap;
use std::num::NonZeroI8;

use chapplin::prelude::*;
use futures::executor::block_on;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::collection::vec;

use crate::corpus;
use crate::generate::{any_json, fitting, for_all, samples};
use crate::support::{echo, judge, listed, server};

#[test]
fn any_arguments_get_an_answer_and_never_a_panic() {
    for (name, client, _) in corpus::all() {
        let schema = &block_on(listed(&client))["inputSchema"];
        // Arguments that fit, with one part replaced by anything.
        let cases = (fitting(schema, schema, 0), any_json(schema), vec(0..8usize, 0..4));
        for_all(200, cases, |(mut arguments, noise, path)| {
            let part = path.into_iter().fold(&mut arguments, |value, step| match value {
                Value::Object(map) if !map.is_empty() => {
                    let step = step % map.len();
                    value.as_object_mut().unwrap().values_mut().nth(step).unwrap()
                }
                Value::Array(items) if !items.is_empty() => {
                    let step = step % items.len();
                    &mut value[step]
                }
                _ => value,
            });
            *part = noise;
            let arguments =
                if arguments.is_object() { arguments } else { json!({ "n": arguments }) };
            let result = block_on(client.call_tool("echo", arguments)).unwrap();
            let text = result.text();

            assert!(!result.is_error() || text.starts_with("invalid argument"), "{name}: {text}");
        });
    }
}

#[test]
fn what_fits_the_published_schema_is_accepted() {
    let mut corpus = corpus::all();
    corpus.retain(|(.., exact)| *exact);
    let mut cases = Vec::new();
    for (_, client, _) in &corpus {
        let schema = block_on(listed(client))["inputSchema"].take();
        let values = samples(200, fitting(&schema, &schema, 0));
        cases.push((schema, values));
    }
    let verdicts = judge("schemas", &cases);
    for (((name, client, _), (_, values)), fits) in corpus.iter().zip(cases).zip(verdicts) {
        let fits = fits.unwrap_or_else(|| panic!("Ajv cannot read the schema of {name}"));
        assert!(fits.iter().filter(|fits| **fits).count() > 50, "{name}");
        for (arguments, _) in values.into_iter().zip(fits).filter(|(_, fits)| *fits) {
            let result = block_on(client.call_tool("echo", arguments.clone())).unwrap();
            assert!(!result.is_error(), "{name}: {arguments}: {}", result.text());
        }
    }
}

#[test]
fn the_pattern_for_integer_keys_has_just_the_keys_that_are_accepted() {
    let mut keys = Vec::from_iter((-300..300).map(|key| key.to_string()));
    for bits in [15, 16, 31, 32, 63, 64] {
        for distance in [-100_000, -1000, -10, -1, 0, 1, 10, 1000, 100_000] {
            let key = (1_i128 << bits) + distance;
            keys.extend([key.to_string(), (-key).to_string()]);
        }
    }
    keys.extend(["01", "-0", "1.0", "+1", ""].map(str::to_owned));
    let clients = [
        echo::<BTreeMap<u8, u8>>(),
        echo::<BTreeMap<NonZeroI8, u8>>(),
        echo::<BTreeMap<i32, u8>>(),
        echo::<BTreeMap<u64, u8>>(),
    ];
    let values = Vec::from_iter(keys.iter().map(|key| json!({ key: 0 })));
    let schema = |client| (block_on(listed(client))["inputSchema"].take(), &values);
    let verdicts = judge("schemas", &clients.each_ref().map(schema));
    for (client, fits) in clients.iter().zip(verdicts) {
        for (arguments, fits) in values.iter().zip(fits.unwrap()) {
            let result = block_on(client.call_tool("echo", arguments.clone())).unwrap();
            assert_eq!(!result.is_error(), fits, "{arguments}");
        }
    }
}

#[test]
fn any_text_survives_a_uri() {
    let read = async |variables: Value, _| Contents::json(&variables);
    let client =
        server().resource(define_resource("r", "x://a/{one}/b/{+many}{?q}", read)).test_client();
    for_all(300, (".{1,8}", ".{1,8}", ".{0,8}"), |(one, many, q)| {
        let [a, b, c] = [&one, &many, &q].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
        let contents = block_on(client.read_resource(&format!("x://a/{a}/b/{b}/z?q={c}"))).unwrap();
        let variables: Value = serde_json::from_slice(contents[0].as_bytes()).unwrap();
        assert_eq!(variables, json!({ "one": one, "many": format!("{many}/z"), "q": q }));
    });
}

#[test]
fn any_template_is_refused_or_can_be_asked() {
    let template = r"x:([a/.(\[\\天%]|\{[+?]?[ab](,c)?\}|[{}]){0,6}";
    for_all(500, (template, "x:[a/?&=%2F天]{0,8}"), |(template, uri)| {
        let read = async |(): (), _| Ok::<_, Error>(Contents::text(""));
        let client = server().resource(define_resource("r", template, read)).test_client();
        if let Err(error) = block_on(client.read_resource(&uri)) {
            let refused =
                error.to_string().starts_with("the resource `r` has a broken URI template");
            assert!(refused || error.code() == Some(-32002), "{error}");
        }
    });
}
