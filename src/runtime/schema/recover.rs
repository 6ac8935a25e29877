//! Accepting arguments that the schema and the input type disagree about.
//!
//! A hand-written `Deserialize` may take more than its schema says, and a date refuses the `""` that
//! its schema allows. Only decoding can tell, so these steps decode copies of the arguments.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::check::{Checker, Pass};
use super::error::{Hint, Step, ValidationError};
use super::guard;
use super::node::Id;
use super::probe::{self, Decode, PROBE, Reader};

/// Each waiver costs a few copies of the arguments.
const MAX_WAIVERS: usize = 32;

/// A rule of one schema that is left to the input type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Waiver {
    Type(Id),
    /// An `enum`, or the tag of a union.
    Name(Id),
    Required(Id),
}

pub(super) struct Recovery {
    decode: Decode,
    /// Under `panic = "abort"` each panic costs a thread, so the first one ends the trials.
    has_stopped: AtomicBool,
}

impl Recovery {
    pub fn new(decode: Decode) -> Self {
        Self { decode, has_stopped: AtomicBool::new(false) }
    }

    /// Removes the blank optional fields whose types refuse them.
    pub fn drop_blanks(&self, checker: &Checker, arguments: &mut Value, blanks: Vec<Id>) {
        if blanks.is_empty()
            || self.has_stopped.load(Ordering::Relaxed)
            || self.trial(arguments.clone()).is_none()
        {
            return;
        }
        let without = |dropped: &[Id]| {
            let mut arguments = arguments.clone();
            checker.coerce(&mut arguments, dropped);
            arguments
        };
        let mut dropped = blanks.clone();
        for blank in blanks {
            dropped.retain(|id| *id != blank);
            if self.trial(without(&dropped)).is_some() {
                dropped.push(blank);
            }
        }
        *arguments = without(&dropped);
    }

    /// Accepts arguments that failed their check, if the input type reads them on purpose.
    pub fn waive(
        &self,
        checker: &Checker,
        arguments: &Value,
        mut error: ValidationError,
    ) -> Result<(), ValidationError> {
        let mut waived = Vec::new();
        while let Some(waiver) = error.waiver()
            && !waived.contains(&waiver)
            && waived.len() < MAX_WAIVERS
            && (!waived.is_empty() || self.trial(arguments.clone()).is_none())
            && self.is_deliberate(waiver, arguments, error.path())
        {
            waived.push(waiver);
            match checker.check_except(arguments, &waived) {
                Ok(()) => return Ok(()),
                Err(next) => error = next,
            }
        }
        Err(error)
    }

    /// A type that takes anything, as `Value` does, relies on its schema. So a rule is waived only
    /// where the type refuses nonsense, or where the user gave the field a function of its own.
    fn is_deliberate(&self, waiver: Waiver, arguments: &Value, path: &[Step]) -> bool {
        let ask = |path: &[Step], value| {
            let mut arguments = arguments.clone();
            *locate(&mut arguments, path)? = value;
            self.trial(arguments)
        };
        match waiver {
            Waiver::Type(_) => {
                let field = path.iter().position(|step| matches!(step, Step::Key(_)));
                let reader = field.and_then(|field| ask(&path[field..], probe::marker()));
                matches!(reader, Some(Hint::Reader(Reader::Function)))
                    || ask(path, json!([[[]], { PROBE: [] }])).is_some()
            }
            Waiver::Name(_) => {
                ask(path, PROBE.into()).is_some()
                    || matches!(ask(path, false.into()), Some(Hint::Enum))
            }
            Waiver::Required(_) => probe::is_struct(&|value| ask(&path[1..], value)),
        }
    }

    fn trial(&self, arguments: Value) -> Option<Hint> {
        if self.has_stopped.load(Ordering::Relaxed) {
            return Some(Hint::Refused);
        }
        let decode = self.decode;
        guard::contain(move || decode(arguments)).unwrap_or_else(|| {
            self.has_stopped.store(cfg!(panic = "abort"), Ordering::Relaxed);
            Some(Hint::Refused)
        })
    }
}

/// `path` is innermost first.
fn locate<'a>(value: &'a mut Value, path: &[Step]) -> Option<&'a mut Value> {
    path.iter().rev().try_fold(value, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}

impl Pass<'_> {
    /// The outcome for a value whose type or name the schema `id` does not allow.
    pub fn mismatch(
        &self,
        id: Id,
        value: &Value,
        error: impl FnOnce() -> ValidationError,
    ) -> Result<(), ValidationError> {
        let is_name = self.nodes[id].values.is_some() || self.admits_type(id, value);
        let waiver = if is_name { Waiver::Name(id) } else { Waiver::Type(id) };
        if self.waived.contains(&waiver) && self.keeps_bounds(id, value) {
            return Ok(());
        }
        Err(error().with_hint(Hint::Waivable(waiver)))
    }

    /// What the input type makes of a value cannot be seen. So where there are bounds, the value must
    /// keep them as the only item of a list, or as text.
    fn keeps_bounds(&self, id: Id, value: &Value) -> bool {
        let fits = |form: Value| self.admits_type(id, &form) && self.fits(id, &form);
        match value {
            _ if !self.nodes[id].has_bounds => true,
            Value::String(text) if text.contains([',', ';', '|', ' ', '\n']) => false,
            Value::Number(_) | Value::Bool(_) if fits(value.to_string().into()) => true,
            _ => !value.is_array() && fits(json!([value])),
        }
    }
}
