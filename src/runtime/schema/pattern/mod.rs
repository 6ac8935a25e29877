//! The regular expressions of JSON Schema: ECMA-262's, as with the `u` flag.
//!
//! The strings come from callers, and the ECMA-262 crates backtrack with no way to stop them. Here a
//! search follows all paths at once, so its time is linear in the text, with look-around too. The
//! price is that there are no backreferences.

mod class;
mod parse;
mod search;

use std::fmt;

use class::Class;
use parse::{Anchor, Expr, Look};
pub(super) use search::Searcher;

/// A counted repeat is expanded, so a short pattern can be a large automaton.
const MAX_STATES: usize = 250_000;

pub(super) struct Pattern {
    source: String,
    /// Whether it avoids what Go, Python or a strict JavaScript engine cannot compile, such as
    /// look-around, `\p{…}` and named groups.
    pub portable: bool,
    states: Vec<State>,
    classes: Vec<Class>,
    /// The look-arounds, each after those within it.
    looks: Vec<Program>,
    main: Program,
}

/// An index into a pattern's states, classes or look-arounds.
type Index = u32;

/// The last index of a state is the state that follows it.
#[derive(Clone, Copy)]
enum State {
    Matched,
    Char(Index, Index),
    Either(Index, Index),
    Anchor(Anchor, Index),
    Look(Index, Index),
}

const MATCHED: Index = 0;

#[derive(Clone, Copy, Default)]
struct Program {
    start: Index,
    /// A look-ahead reads backwards, so that one pass finds every position where it starts.
    backwards: bool,
    negated: bool,
    /// Whether a match can begin only where reading does.
    anchored: bool,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, String> {
        let parsed = parse::parse(source)?;
        let mut pattern = Self {
            source: source.to_owned(),
            portable: parsed.portable,
            states: vec![State::Matched],
            classes: parsed.classes,
            looks: Vec::new(),
            main: Program::default(),
        };
        let mut budget = MAX_STATES;
        for Look { body, ahead, negated } in &parsed.looks {
            let start = pattern.compile(body, MATCHED, *ahead, &mut budget)?;
            pattern.looks.push(Program {
                start,
                backwards: *ahead,
                negated: *negated,
                anchored: false,
            });
        }
        let start = pattern.compile(&parsed.main, MATCHED, false, &mut budget)?;
        pattern.main.start = start;
        pattern.main.anchored =
            matches!(pattern.states[start as usize], State::Anchor(Anchor::Start, _));
        Ok(pattern)
    }

    pub fn is_portable(source: &str) -> bool {
        parse::parse(source).is_ok_and(|parsed| parsed.portable)
    }

    /// Adds the states that read `expr` and go on to `next`, and gives the first.
    fn compile(
        &mut self,
        expr: &Expr,
        next: Index,
        backwards: bool,
        budget: &mut usize,
    ) -> Result<Index, String> {
        // Even an empty part counts, or `(){1000000000}` would take long to compile.
        *budget = budget
            .checked_sub(1)
            .ok_or("its counted repeats are too large: limit the string's length instead")?;
        let mut start = next;
        match expr {
            Expr::Char(class) => start = self.add(State::Char(*class, next)),
            Expr::Anchor(anchor) => start = self.add(State::Anchor(*anchor, next)),
            Expr::Look(look) => start = self.add(State::Look(*look, next)),
            Expr::Sequence(parts) => {
                for index in 0..parts.len() {
                    let index = if backwards { index } else { parts.len() - 1 - index };
                    start = self.compile(&parts[index], start, backwards, budget)?;
                }
            }
            Expr::Either(branches) => {
                for (index, branch) in branches.iter().enumerate() {
                    let first = self.compile(branch, next, backwards, budget)?;
                    start = match index {
                        0 => first,
                        _ => self.add(State::Either(first, start)),
                    };
                }
            }
            Expr::Repeat(body, min, max) => {
                if max.is_none() {
                    start = self.add(State::Matched);
                    let again = self.compile(body, start, backwards, budget)?;
                    self.states[start as usize] = State::Either(again, next);
                }
                for _ in *min..max.unwrap_or(0) {
                    let more = self.compile(body, start, backwards, budget)?;
                    start = self.add(State::Either(more, next));
                }
                for _ in 0..*min {
                    start = self.compile(body, start, backwards, budget)?;
                }
            }
        }
        Ok(start)
    }

    fn add(&mut self, state: State) -> Index {
        self.states.push(state);
        (self.states.len() - 1) as Index
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.source)
    }
}
