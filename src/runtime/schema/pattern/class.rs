//! Character classes.

use unicode_general_category::get_general_category;

pub(super) struct Class {
    /// A bit for each ASCII character, so that most text needs no look at `parts`.
    ascii: u128,
    parts: Vec<Part>,
    negated: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Part {
    /// Code points, which in a pattern may be surrogates.
    Range(u32, u32),
    /// A set, and whether the part is its members or all others.
    Set(Set, bool),
}

#[derive(Clone, Copy)]
pub(super) enum Set {
    Test(fn(char) -> bool),
    /// The general categories whose short names start so.
    Category(&'static str),
}

/// Unicode's short and long name for each general category.
const CATEGORIES: &str = "L=Letter Lu=Uppercase_Letter Ll=Lowercase_Letter Lt=Titlecase_Letter \
    Lm=Modifier_Letter Lo=Other_Letter M=Mark M=Combining_Mark Mn=Nonspacing_Mark Mc=Spacing_Mark \
    Me=Enclosing_Mark N=Number Nd=Decimal_Number Nd=digit Nl=Letter_Number No=Other_Number \
    P=Punctuation P=punct Pc=Connector_Punctuation Pd=Dash_Punctuation Ps=Open_Punctuation \
    Pe=Close_Punctuation Pi=Initial_Punctuation Pf=Final_Punctuation Po=Other_Punctuation S=Symbol \
    Sm=Math_Symbol Sc=Currency_Symbol Sk=Modifier_Symbol So=Other_Symbol Z=Separator \
    Zs=Space_Separator Zl=Line_Separator Zp=Paragraph_Separator C=Other Cc=Control Cc=cntrl \
    Cf=Format Cs=Surrogate Co=Private_Use Cn=Unassigned";

impl Class {
    pub fn new(parts: Vec<Part>, negated: bool) -> Self {
        let mut ascii = 0;
        for part in &parts {
            ascii |= part.ascii();
        }
        Self { ascii: if negated { !ascii } else { ascii }, parts, negated }
    }

    pub fn has(&self, char: char) -> bool {
        match char as u32 {
            code @ ..128 => self.ascii >> code & 1 == 1,
            _ => self.parts.iter().any(|part| part.has(char)) != self.negated,
        }
    }
}

impl Part {
    fn has(self, char: char) -> bool {
        match self {
            Self::Range(first, last) => first <= char as u32 && char as u32 <= last,
            Self::Set(Set::Test(test), members) => test(char) == members,
            Self::Set(Set::Category(name), members) => category(char).starts_with(name) == members,
        }
    }

    fn ascii(self) -> u128 {
        let codes = match self {
            Self::Range(first, last) => first..last.min(127) + 1,
            Self::Set(..) => 0..128,
        };
        let mut bits = 0;
        for code in codes {
            bits |= u128::from(self.has(char::from(code as u8))) << code;
        }
        bits
    }
}

impl Set {
    pub const DIGIT: Self = Self::Test(|c| c.is_ascii_digit());
    pub const WORD: Self = Self::Test(|c| c.is_ascii_alphanumeric() || c == '_');
    pub const SPACE: Self = Self::Test(|c| c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}'));
    pub const LINE_END: Self = Self::Test(|c| matches!(c, '\n' | '\r' | '\u{2028}' | '\u{2029}'));

    /// The set of `\p{name}`, if it needs no Unicode table beyond those that a server links anyway.
    pub fn named(name: &str) -> Option<Self> {
        Some(Self::Test(match name {
            "Any" => |_| true,
            "ASCII" => |c| c.is_ascii(),
            "Assigned" => |c| category(c) != "Cn",
            "Alphabetic" | "Alpha" => char::is_alphabetic,
            "Lowercase" | "Lower" => char::is_lowercase,
            "Uppercase" | "Upper" => char::is_uppercase,
            "White_Space" | "space" => char::is_whitespace,
            _ => return Self::category(name),
        }))
    }

    fn category(name: &str) -> Option<Self> {
        let name = match name.split_once('=') {
            Some(("General_Category" | "gc", name)) => name,
            _ => name,
        };
        if name == "LC" || name == "Cased_Letter" {
            return Some(Self::Test(|c| matches!(category(c), "Lu" | "Ll" | "Lt")));
        }
        for names in CATEGORIES.split(' ') {
            let (short, long) = names.split_once('=')?;
            if name == short || name == long {
                return Some(Self::Category(short));
            }
        }
        None
    }
}

fn category(char: char) -> &'static str {
    get_general_category(char).abbreviation()
}
