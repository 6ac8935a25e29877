//! Searching a text for a pattern, along all paths at once.

use super::parse::Anchor;
use super::{Index, Pattern, Program, State};

/// Scratch space, which one check reuses for all of its strings.
#[derive(Default)]
pub(crate) struct Searcher {
    /// For each state, the last round that reached it. A round is one position in one text.
    reached: Vec<u64>,
    round: u64,
    /// The states to follow at this position.
    pending: Vec<Index>,
    /// The states that have read the next character.
    advanced: Vec<Index>,
}

impl Searcher {
    /// Whether `pattern` matches somewhere in `text`. Each state that is followed costs one of `fuel`,
    /// and the result is invalid if it runs out.
    pub fn finds(&mut self, pattern: &Pattern, text: &str, fuel: &mut u32) -> bool {
        if self.reached.len() < pattern.states.len() {
            self.reached.resize(pattern.states.len(), 0);
        }
        // For each look-around, whether it holds at each byte of the text.
        let mut looks = Vec::new();
        for look in &pattern.looks {
            if *fuel == 0 {
                return false;
            }
            let mut holds = vec![look.negated; text.len() + 1];
            self.run(pattern, *look, text, &looks, fuel, Some(&mut holds));
            looks.push(holds);
        }
        self.run(pattern, pattern.main, text, &looks, fuel, None)
    }

    /// Stops at the first match, or marks in `holds` where each match ends.
    fn run(
        &mut self,
        pattern: &Pattern,
        program: Program,
        text: &str,
        looks: &[Vec<bool>],
        fuel: &mut u32,
        mut holds: Option<&mut [bool]>,
    ) -> bool {
        let mut rest = text.chars();
        let mut at = if program.backwards { text.len() } else { 0 };
        self.advanced.clear();
        self.pending.clear();
        self.pending.push(program.start);
        loop {
            let char = if program.backwards { rest.next_back() } else { rest.next() };
            self.round += 1;
            while let Some(mut state) = self.pending.pop() {
                while self.reached[state as usize] != self.round {
                    if *fuel == 0 {
                        return false;
                    }
                    *fuel -= 1;
                    self.reached[state as usize] = self.round;
                    match pattern.states[state as usize] {
                        State::Matched => match &mut holds {
                            Some(holds) => holds[at] = !program.negated,
                            None => return true,
                        },
                        State::Char(class, next) => {
                            if let Some(char) = char
                                && pattern.classes[class as usize].has(char)
                            {
                                self.advanced.push(next);
                            }
                        }
                        State::Either(other, next) => {
                            self.pending.push(other);
                            state = next;
                        }
                        State::Anchor(anchor, next) if is_at(anchor, text, at) => state = next,
                        State::Look(look, next) if looks[look as usize][at] => state = next,
                        State::Anchor(..) | State::Look(..) => {}
                    }
                }
            }
            let Some(char) = char else { return false };
            at = if program.backwards { at - char.len_utf8() } else { at + char.len_utf8() };
            std::mem::swap(&mut self.pending, &mut self.advanced);
            if !program.anchored {
                self.pending.push(program.start);
            } else if self.pending.is_empty() {
                return false;
            }
        }
    }
}

fn is_at(anchor: Anchor, text: &str, at: usize) -> bool {
    let is_word = |index: usize| {
        let byte = text.as_bytes().get(index);
        byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    };
    match anchor {
        Anchor::Start => at == 0,
        Anchor::End => at == text.len(),
        Anchor::Boundary => is_word(at.wrapping_sub(1)) != is_word(at),
        Anchor::NoBoundary => is_word(at.wrapping_sub(1)) == is_word(at),
    }
}
