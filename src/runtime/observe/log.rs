//! Setting up the process's log.

use std::io::{self, IsTerminal};

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Layer, Registry};

use super::fields::Fields;
use super::log_queue::Writer;
use crate::{Options, ServerError};

pub(crate) type LogLayer = Box<dyn Layer<Registry> + Send + Sync>;

/// Logs to stderr and to `layers`, unless the program has set up `tracing` itself.
pub(crate) fn start_logging(
    options: &Options,
    #[cfg_attr(not(feature = "otel"), expect(unused_variables))] server_name: &str,
    mut layers: Vec<LogLayer>,
) -> Result<(), ServerError> {
    let is_set_up =
        !tracing::dispatcher::get_default(|it| it.is::<tracing::subscriber::NoSubscriber>());
    if is_set_up {
        // The program's own subscriber may well read `RUST_LOG`.
        let is_chosen =
            options.log != "info" && std::env::var("RUST_LOG").as_ref() != Ok(&options.log);
        if is_chosen || options.log_json || !layers.is_empty() || super::exports_traces() {
            tracing::warn!(
                "the program set up its own `tracing` subscriber, so --log, --log-format and the export \
                 of traces do nothing: to keep them, add its layers with `Server::log_layer` instead"
            );
        }
        return Ok(());
    }
    let (filter, has_span_filters) = parse_filter(&options.log)?;
    let colour =
        io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|no| no.is_empty());
    let format = tracing_subscriber::fmt::layer().with_writer(|| Writer);
    layers.push(if options.log_json {
        format.json().flatten_event(true).with_span_list(false).boxed()
    } else {
        let text = format.fmt_fields(Fields).with_ansi(colour).with_target(false);
        if options.supervised { text.without_time().boxed() } else { text.boxed() }
    });
    let layers = layers.with_filter(filter).boxed();
    // Not `and_then`: with `None`, that would turn off the filtered layers too.
    #[cfg(feature = "otel")]
    let layers: Vec<_> = [layers].into_iter().chain(super::otel::layer(server_name)?).collect();
    let started = tracing_subscriber::registry().with(layers).try_init();
    // The usual report of a panic is several lines of plain text.
    if started.is_ok() && options.log_json {
        std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    }
    if has_span_filters {
        tracing::warn!("the log filter cannot choose by span, so its `[…]` parts are ignored");
    }
    Ok(())
}

/// Also says whether `text` had the span filters of `EnvFilter`, which would cost a regex engine.
fn parse_filter(text: &str) -> Result<(Targets, bool), ServerError> {
    let mut parts = text.split('[');
    let first = parts.next().unwrap_or_default().to_owned();
    let plain =
        parts.fold(first, |all, part| all + part.rsplit_once(']').map_or("", |(_, rest)| rest));
    // `[call]=debug` has now no target, and so sets the level of all.
    let directives = plain.split(',').map(|it| it.trim().trim_start_matches('='));
    let directives: Vec<_> = directives.filter(|it| !it.is_empty()).collect();
    let mut filter: Targets = directives.join(",").parse().map_err(|error| {
        ServerError::new(format!(
            "the log filter `{text}` is not like `info,my_server=debug`: {error}"
        ))
    })?;
    // The three folders are mounted under `register`, which nobody would guess.
    let mounted = filter.iter().filter_map(|(target, level)| {
        let (package, path) = target.split_once("::")?;
        Some((format!("{package}::register::{path}"), level))
    });
    let mounted: Vec<_> = mounted.collect();
    filter.extend(mounted);
    // rmcp logs several lines for each request, and its service an error whenever a client hangs up.
    // So these are heard only when the filter names rmcp.
    if !text.contains("rmcp") {
        filter.extend([("rmcp", LevelFilter::ERROR), ("rmcp::service", LevelFilter::OFF)]);
    }
    filter.extend([("chapplin::otel", LevelFilter::OFF)]);
    Ok((filter, text.contains('[')))
}

#[cfg(test)]
mod tests {
    use tracing::Level;

    use super::parse_filter;

    #[test]
    fn filters_match_the_targets_that_one_would_guess() {
        for (text, target) in [
            ("warn,shop::tools=debug", "shop::register::tools::orders"),
            ("shop[call{id=1,name=a}]=debug", "shop::register::tools"),
            ("shop[call]=debug, warn", "shop"),
            ("[call]=debug", "shop"),
        ] {
            assert!(parse_filter(text).unwrap().0.would_enable(target, &Level::DEBUG), "{text}");
        }
        let (filter, _) = parse_filter("warn,shop::tools=debug").unwrap();
        assert!(!filter.would_enable("shop::register::prompts", &Level::INFO));
        assert!(parse_filter("shop=loud").is_err());
    }
}
