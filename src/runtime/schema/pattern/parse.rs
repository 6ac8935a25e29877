//! Reading a pattern.
//!
//! The grammar is that of the `u` flag, with two extensions that patterns without the flag often rely on:
//! any punctuation may be escaped, as schemars does, and the `-` in `[\w-.]` stands for itself.

use super::Index;
use super::class::{Class, Part, Set};

const MAX_NESTING: u32 = 64;

pub(super) struct Parsed {
    pub main: Expr,
    pub classes: Vec<Class>,
    pub looks: Vec<Look>,
    pub portable: bool,
}

pub(super) enum Expr {
    /// One character of a class.
    Char(Index),
    Anchor(Anchor),
    Look(Index),
    Sequence(Vec<Expr>),
    Either(Vec<Expr>),
    /// The minimum and maximum counts. Laziness does not change whether a pattern matches.
    Repeat(Box<Expr>, u32, Option<u32>),
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    End,
    Boundary,
    NoBoundary,
}

pub(super) struct Look {
    pub body: Expr,
    pub ahead: bool,
    pub negated: bool,
}

type Result<T> = std::result::Result<T, String>;

pub(super) fn parse(source: &str) -> Result<Parsed> {
    let mut parser =
        Parser { rest: source, depth: 0, classes: Vec::new(), looks: Vec::new(), portable: true };
    let main = parser.branches()?;
    if !parser.rest.is_empty() {
        return Err("a `)` has no `(`".into());
    }
    Ok(Parsed { main, classes: parser.classes, looks: parser.looks, portable: parser.portable })
}

struct Parser<'a> {
    rest: &'a str,
    depth: u32,
    classes: Vec<Class>,
    looks: Vec<Look>,
    portable: bool,
}

impl<'a> Parser<'a> {
    fn branches(&mut self) -> Result<Expr> {
        let mut branches = Vec::new();
        loop {
            let mut parts = Vec::new();
            while !matches!(self.rest.as_bytes().first(), None | Some(b'|' | b')')) {
                parts.push(self.term()?);
            }
            branches.push(Expr::Sequence(parts));
            if !self.eat("|") {
                return Ok(Expr::Either(branches));
            }
        }
    }

    fn term(&mut self) -> Result<Expr> {
        let atom = match self.next()? {
            '^' => return Ok(Expr::Anchor(Anchor::Start)),
            '$' => return Ok(Expr::Anchor(Anchor::End)),
            '\\' if self.eat("b") => return Ok(Expr::Anchor(Anchor::Boundary)),
            '\\' if self.eat("B") => return Ok(Expr::Anchor(Anchor::NoBoundary)),
            '(' if self.eat("?=") => return self.look(true, false),
            '(' if self.eat("?!") => return self.look(true, true),
            '(' if self.eat("?<=") => return self.look(false, false),
            '(' if self.eat("?<!") => return self.look(false, true),
            '(' => self.group()?,
            '[' => self.class()?,
            '.' => self.char(vec![Part::Set(Set::LINE_END, false)], false),
            c @ ('*' | '+' | '?' | '{' | '}' | ']') => {
                return Err(format!("a `{c}` is out of place: for the character, write `\\{c}`"));
            }
            c => {
                let part = self.part(c)?;
                self.char(vec![part], false)
            }
        };
        self.repeated(atom)
    }

    fn repeated(&mut self, atom: Expr) -> Result<Expr> {
        let (min, max) = if self.eat("*") {
            (0, None)
        } else if self.eat("+") {
            (1, None)
        } else if self.eat("?") {
            (0, Some(1))
        } else if self.eat("{") {
            self.counts().ok_or("a count must be `{2}`, `{2,}` or `{2,5}`")?
        } else {
            return Ok(atom);
        };
        self.eat("?");
        Ok(Expr::Repeat(Box::new(atom), min, max))
    }

    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let counts = self.until('}')?;
        let (min, max) = counts.split_once(',').unwrap_or((counts, counts));
        let min = number(min, 10)?;
        if max.is_empty() {
            return Some((min, None));
        }
        let max = number(max, 10)?;
        (min <= max).then_some((min, Some(max)))
    }

    fn group(&mut self) -> Result<Expr> {
        if self.eat("?<") {
            self.portable = false;
            let is_part = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
            let name = self.until('>').unwrap_or_default();
            if !name.starts_with(|c: char| !c.is_ascii_digit()) || !name.chars().all(is_part) {
                return Err("a named group must start as `(?<name>` does".into());
            }
        } else if self.eat("?") && !self.eat(":") {
            return Err("`(?` must go on with `:`, `=`, `!` or `<`. There are no flags: \
                write `[Aa]` for either case"
                .into());
        }
        self.body()
    }

    fn look(&mut self, ahead: bool, negated: bool) -> Result<Expr> {
        let body = self.body()?;
        self.portable = false;
        self.looks.push(Look { body, ahead, negated });
        Ok(Expr::Look(self.looks.len() as Index - 1))
    }

    fn body(&mut self) -> Result<Expr> {
        if self.depth == MAX_NESTING {
            return Err(format!("its groups nest more than {MAX_NESTING} deep"));
        }
        self.depth += 1;
        let body = self.branches()?;
        self.depth -= 1;
        if !self.eat(")") {
            return Err("a `(` has no `)`".into());
        }
        Ok(body)
    }

    fn class(&mut self) -> Result<Expr> {
        let negated = self.eat("^");
        let mut parts = Vec::new();
        while !self.eat("]") {
            let first = self.member()?;
            if self.rest.starts_with("-]") || !self.eat("-") {
                parts.push(first);
                continue;
            }
            match (first, self.member()?) {
                (Part::Range(first, _), Part::Range(last, _)) if first > last => {
                    return Err("a range of characters runs backwards".into());
                }
                (Part::Range(first, _), Part::Range(last, _)) => {
                    parts.push(Part::Range(first, last));
                }
                (first, last) => {
                    self.portable = false;
                    parts.extend([first, single('-' as u32), last]);
                }
            }
        }
        Ok(self.char(parts, negated))
    }

    fn member(&mut self) -> Result<Part> {
        match self.next().map_err(|_| "a `[` has no `]`")? {
            '\\' if self.eat("b") => Ok(single(8)),
            '\\' if self.eat("-") => Ok(single('-' as u32)),
            c => self.part(c),
        }
    }

    /// A character or an escape, of which `first` has been read.
    fn part(&mut self, first: char) -> Result<Part> {
        if first != '\\' {
            return Ok(single(first as u32));
        }
        let letter = self.next()?;
        self.portable &= r"dDsSwWtnvfrxu^$\.*+?()[]{}|/".contains(letter)
            && !(letter == 'u' && self.rest.starts_with('{'));
        let set = |set| Ok(Part::Set(set, letter.is_ascii_lowercase()));
        let code = match letter {
            'd' | 'D' => return set(Set::DIGIT),
            's' | 'S' => return set(Set::SPACE),
            'w' | 'W' => return set(Set::WORD),
            'p' | 'P' if self.eat("{") => return set(self.property()?),
            '1'..='9' | 'k' => return Err("backreferences are not supported".into()),
            '0' if !self.rest.starts_with(|c: char| c.is_ascii_digit()) => Some(0),
            't' => Some(9),
            'n' => Some(10),
            'v' => Some(11),
            'f' => Some(12),
            'r' => Some(13),
            'c' => Some(self.next()?).filter(char::is_ascii_alphabetic).map(|c| c as u32 % 32),
            'x' => self.hex(2),
            'u' => self.code_point(),
            _ => letter.is_ascii_punctuation().then_some(letter as u32),
        };
        code.map(single).ok_or_else(|| format!("this `\\{letter}` is no escape of ECMA-262"))
    }

    fn property(&mut self) -> Result<Set> {
        let name = self.until('}').ok_or("a `{` has no `}`")?;
        Set::named(name).ok_or_else(|| {
            format!(
                "`\\p{{{name}}}` is not supported: name a general category, as in `\\p{{L}}`, \
                 or write ranges, as in `[\\u0370-\\u03FF]`"
            )
        })
    }

    /// What follows `\u`. Two surrogates in a row are one character.
    fn code_point(&mut self) -> Option<u32> {
        if self.eat("{") {
            return number(self.until('}')?, 16).filter(|code| *code <= char::MAX as u32);
        }
        let (high, after) = (self.hex(4)?, self.rest);
        if let 0xD800..0xDC00 = high
            && self.eat("\\u")
            && let Some(low @ 0xDC00..0xE000) = self.hex(4)
        {
            return Some(0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00));
        }
        self.rest = after;
        Some(high)
    }

    fn char(&mut self, parts: Vec<Part>, negated: bool) -> Expr {
        self.classes.push(Class::new(parts, negated));
        Expr::Char(self.classes.len() as Index - 1)
    }

    fn hex(&mut self, length: usize) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        number(digits, 16)
    }

    fn until(&mut self, end: char) -> Option<&'a str> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(text)
    }

    fn next(&mut self) -> Result<char> {
        let next = self.rest.chars().next().ok_or("it ends within an escape")?;
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }
}

fn single(code: u32) -> Part {
    Part::Range(code, code)
}

fn number(digits: &str, radix: u32) -> Option<u32> {
    u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}
