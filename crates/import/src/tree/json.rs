//! JSON into a tree, skipping bulk as it is read.

use std::cell::Cell;
use std::fmt;
use std::rc::Rc;

use quorumlab_model::InputError;
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Tree, Value, is_bulk, too_deep, too_many_values};
use crate::limits;
use crate::paste::Output;

/// Every document of the output, one after another.
pub fn parse(output: Output) -> Result<Vec<Tree>, InputError> {
    let values = Cell::new(0);
    let mut reader = serde_json::Deserializer::from_str(output.text);
    let mut documents = Vec::new();
    while reader.end().is_err() {
        let document = Builder { key: "", depth: 0, values: &values }.deserialize(&mut reader);
        documents.push(document.map_err(|error| {
            // The builder takes every type, so serde never quotes a value in its message.
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            output.line(error.line()).refuse(format!("invalid JSON: {cause}"))
        })?);
    }
    Ok(documents)
}

#[derive(Clone, Copy)]
struct Builder<'a> {
    key: &'a str,
    depth: usize,
    values: &'a Cell<usize>,
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Tree;

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> Result<Tree, D::Error> {
        self.values.set(self.values.get() + 1);
        if self.values.get() > limits::VALUES {
            return Err(de::Error::custom(too_many_values()));
        }
        if self.depth > limits::NESTING {
            return Err(de::Error::custom(too_deep()));
        }
        reader.deserialize_any(Self { depth: self.depth + 1, ..self }).map(Tree::from)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.into()))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Value, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Value, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Value, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Value, E> {
        self.visit_str(&value.to_string())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Value::List(items.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key::<Rc<str>>()? {
            if is_bulk(self.key, &key) {
                map.next_value::<IgnoredAny>()?;
            } else {
                let value = map.next_value_seed(Builder { key: &key, ..self })?;
                entries.push((key, value));
            }
        }
        Ok(Value::Map(entries.into()))
    }
}
