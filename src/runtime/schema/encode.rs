//! From an output to a JSON value.
//!
//! serde_json widens an `f32` when it makes a `Value`, so 0.1 becomes 0.10000000149011612. This wraps
//! its serializer to keep the digits that the `f32` prints.

use serde::ser::{self, Serialize, Serializer};
use serde_json::Value;

#[inline(always)]
pub(crate) fn to_value<T: Serialize + ?Sized>(value: &T) -> serde_json::Result<Value> {
    value.serialize(Shortest(serde_json::value::Serializer))
}

pub(super) fn widen(number: f32) -> f64 {
    number.to_string().parse().unwrap_or(number.into())
}

/// Wraps a serializer, and in turn each value that passes through it.
struct Shortest<T>(T);

impl<T: Serialize + ?Sized> Serialize for Shortest<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Shortest(serializer))
    }
}

type Name = &'static str;

macro_rules! scalars {
    ($($method:ident($($name:ident: $kind:ty),*))*) => {$(
        fn $method(self, $($name: $kind),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($name),*)
        }
    )*};
}

macro_rules! wrappers {
    ($($method:ident($($name:ident: $kind:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $($name: $kind,)* value: &T) -> Result<S::Ok, S::Error> {
            self.0.$method($($name,)* &Shortest(value))
        }
    )*};
}

macro_rules! compounds {
    ($($method:ident($($name:ident: $kind:ty),*) -> $compound:ident)*) => {$(
        type $compound = Shortest<S::$compound>;

        fn $method(self, $($name: $kind),*) -> Result<Self::$compound, S::Error> {
            self.0.$method($($name),*).map(Shortest)
        }
    )*};
}

impl<S: Serializer> Serializer for Shortest<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_f32(self, number: f32) -> Result<S::Ok, S::Error> {
        self.0.serialize_f64(widen(number))
    }

    scalars! {
        serialize_i8(n: i8) serialize_i16(n: i16) serialize_i32(n: i32) serialize_i64(n: i64)
        serialize_u8(n: u8) serialize_u16(n: u16) serialize_u32(n: u32) serialize_u64(n: u64)
        serialize_i128(n: i128) serialize_u128(n: u128) serialize_f64(n: f64) serialize_bool(b: bool)
        serialize_char(c: char) serialize_str(text: &str) serialize_bytes(bytes: &[u8])
        serialize_none() serialize_unit() serialize_unit_struct(name: Name)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }
    wrappers! {
        serialize_some() serialize_newtype_struct(name: Name)
        serialize_newtype_variant(name: Name, index: u32, variant: Name)
    }
    compounds! {
        serialize_seq(len: Option<usize>) -> SerializeSeq
        serialize_map(len: Option<usize>) -> SerializeMap
        serialize_tuple(len: usize) -> SerializeTuple
        serialize_struct(name: Name, len: usize) -> SerializeStruct
        serialize_tuple_struct(name: Name, len: usize) -> SerializeTupleStruct
        serialize_tuple_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeTupleVariant
        serialize_struct_variant(name: Name, index: u32, variant: Name, len: usize) -> SerializeStructVariant
    }
}

macro_rules! members {
    ($($compound:ident { $($method:ident($($key:ident)?))* })*) => {$(
        impl<S: ser::$compound> ser::$compound for Shortest<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error> {
                self.0.$method($($key,)? &Shortest(value))
            })*

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

members! {
    SerializeSeq { serialize_element() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeTuple { serialize_element() }
    SerializeStruct { serialize_field(key) }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeStructVariant { serialize_field(key) }
}
