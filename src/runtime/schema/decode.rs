//! The deserializer for handlers' inputs.
//!
//! It replaces serde_json's for two reasons: its errors have a path, and it reads a struct only
//! from a map, so each input type compiles to much less code. What is called once for each input type
//! is inlined, for fewer functions to link.

use serde::de::{self, DeserializeSeed, Deserializer, Visitor};
use serde::forward_to_deserialize_any;
use serde_json::Value;

use super::error::{Hint, ValidationError};
use super::probe::{MARKER, Reader};

pub(crate) struct Decoder(pub Value);

impl Decoder {
    fn fields(self, names: &'static [&'static str]) -> Result<Fields, ValidationError> {
        match self.0 {
            Value::Object(object) => {
                Ok(Fields { rest: object.into_iter(), current: Default::default() })
            }
            other => {
                Err(ValidationError::expected("an object", &other).with_hint(Hint::Fields(names)))
            }
        }
    }

    fn variant(self) -> Result<Variant, ValidationError> {
        match self.0 {
            Value::String(name) => Ok(Variant(name, Value::Null)),
            Value::Object(object) if object.len() == 1 => {
                let (name, value) = object.into_iter().next().unwrap_or_default();
                Ok(Variant(name, value))
            }
            other => {
                Err(ValidationError::expected("a string, or an object with one field", &other)
                    .with_hint(Hint::Enum))
            }
        }
    }
}

impl<'de> Deserializer<'de> for Decoder {
    type Error = ValidationError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValidationError> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(number), _) => visitor.visit_u64(number),
                (None, Some(number)) => visitor.visit_i64(number),
                (None, None) => visitor.visit_f64(number.as_f64().unwrap_or(f64::NAN)),
            },
            Value::String(text) => visitor.visit_string(text),
            Value::Array(items) => visitor.visit_seq(Items(items.into_iter().enumerate())),
            Value::Object(_) => visitor.visit_map(self.fields(&[])?),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValidationError> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, ValidationError> {
        visitor.visit_newtype_struct(self)
    }

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ValidationError> {
        match self.fields(names) {
            Ok(fields) => visitor.visit_map(fields),
            Err(error) => Err(error),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ValidationError> {
        visitor.visit_enum(self.variant()?)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(
        self,
        visitor: V,
    ) -> Result<V::Value, ValidationError> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf
        unit unit_struct seq tuple tuple_struct map identifier
    }
}

struct Items(std::iter::Enumerate<std::vec::IntoIter<Value>>);

impl<'de> de::SeqAccess<'de> for Items {
    type Error = ValidationError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, ValidationError> {
        let Some((index, item)) = self.0.next() else {
            return Ok(None);
        };
        match seed.deserialize(Decoder(item)) {
            Ok(item) => Ok(Some(item)),
            Err(error) => Err(error.at_index(index)),
        }
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.0.len())
    }
}

struct Fields {
    rest: serde_json::map::IntoIter,
    current: (String, Value),
}

/// The code that does not depend on a field's type is here, so that it is compiled only once.
impl Fields {
    fn advance(&mut self) -> bool {
        self.rest.next().map(|next| self.current = next).is_some()
    }

    fn key(&self) -> Key<'_> {
        Key(&self.current.0)
    }

    /// `seed` is the name of the type that is about to read the value.
    fn value(&mut self, seed: &str) -> Result<Decoder, ValidationError> {
        match self.current.1.take() {
            Value::String(text) if text == MARKER => {
                let error = ValidationError::new("this text is reserved");
                Err(self.locate(error.with_hint(Hint::Reader(Reader::named(seed)))))
            }
            value => Ok(Decoder(value)),
        }
    }

    fn locate(&self, error: ValidationError) -> ValidationError {
        error.at_key(&self.current.0)
    }
}

impl<'de> de::MapAccess<'de> for Fields {
    type Error = ValidationError;

    #[inline(always)]
    fn next_key<K: de::Deserialize<'de>>(&mut self) -> Result<Option<K>, ValidationError> {
        self.next_key_seed(std::marker::PhantomData)
    }

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, ValidationError> {
        if !self.advance() {
            return Ok(None);
        }
        match seed.deserialize(self.key()) {
            Ok(key) => Ok(Some(key)),
            Err(error) => Err(self.locate(error)),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, ValidationError> {
        match seed.deserialize(self.value(std::any::type_name::<S>())?) {
            Ok(value) => Ok(value),
            Err(error) => Err(self.locate(error)),
        }
    }
}

/// The name of a field or a variant, or the key of a map, which may stand for a number.
struct Key<'a>(&'a str);

impl Key<'_> {
    fn parse(self) -> Decoder {
        Decoder(serde_json::from_str(self.0).unwrap_or_else(|_| self.0.into()))
    }
}

macro_rules! parse_key {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValidationError> {
            self.parse().deserialize_any(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Key<'_> {
    type Error = ValidationError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValidationError> {
        visitor.visit_str(self.0)
    }

    #[inline(always)]
    fn deserialize_identifier<V: Visitor<'de>>(self, v: V) -> Result<V::Value, ValidationError> {
        v.visit_str(self.0)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValidationError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, ValidationError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ValidationError> {
        visitor.visit_enum(Variant(self.0.to_owned(), Value::Null))
    }

    parse_key! {
        deserialize_bool deserialize_f32 deserialize_f64
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct
        ignored_any
    }
}

/// A variant's name, and its data or null.
struct Variant(String, Value);

impl<'de> de::EnumAccess<'de> for Variant {
    type Error = ValidationError;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Self), ValidationError> {
        Ok((seed.deserialize(Key(&self.0))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant {
    type Error = ValidationError;

    fn unit_variant(self) -> Result<(), ValidationError> {
        if self.1.is_null() {
            Ok(())
        } else {
            Err(ValidationError::expected("null", &self.1).at_key(&self.0))
        }
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<S::Value, ValidationError> {
        seed.deserialize(Decoder(self.1)).map_err(|error| error.at_key(&self.0))
    }

    fn tuple_variant<V: Visitor<'de>>(
        self,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, ValidationError> {
        Decoder(self.1).deserialize_any(visitor).map_err(|error| error.at_key(&self.0))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ValidationError> {
        Decoder(self.1)
            .deserialize_struct("", fields, visitor)
            .map_err(|error| error.at_key(&self.0))
    }
}
