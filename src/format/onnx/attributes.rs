//! Reading a node's attributes. Each is struck off as it is read.

use serde_json::Value;

use super::node::Node;
use super::proto::{AttributeProto, GraphProto, TensorProto};
use crate::error::{Result, ensure};
use crate::graph::float_to_json;

/// `AttributeProto.AttributeType`.
#[derive(Debug, Clone, Copy)]
enum Kind {
    Float = 1,
    Int = 2,
    String = 3,
    Tensor = 4,
    Graph = 5,
    Floats = 6,
    Ints = 7,
    Strings = 8,
}

fn text(bytes: &bytes::Bytes) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

impl<'a> Node<'_, 'a> {
    fn attribute(&mut self, name: &str, kind: Kind) -> Result<Option<&'a AttributeProto>> {
        let Some(position) = self.unread.iter().position(|attribute| attribute.name == name) else { return Ok(None) };
        let attribute = self.unread.remove(position);
        ensure!(attribute.kind == kind as i32, InvalidAttribute, "attribute {name} must be of type {kind:?}");
        Ok(Some(attribute))
    }

    /// Accepts attributes that cannot affect the result.
    pub fn ignore(&mut self, names: &[&str]) {
        self.unread.retain(|attribute| !names.contains(&attribute.name.as_str()));
    }

    pub fn int(&mut self, name: &str) -> Result<Option<i64>> {
        Ok(self.attribute(name, Kind::Int)?.map(|attribute| attribute.i))
    }

    pub fn flag(&mut self, name: &str, default: bool) -> Result<bool> {
        Ok(self.int(name)?.map_or(default, |value| value != 0))
    }

    /// Before opset 7 an attribute could ask for training, which no runtime honours.
    pub fn refuse_old_training(&mut self) -> Result<()> {
        self.ignore(&["consumed_inputs"]);
        ensure!(self.opset() >= 7 || self.flag("is_test", true)?, Unsupported, "is_test = 0 is not supported");
        Ok(())
    }

    pub fn ints(&mut self, name: &str) -> Result<Option<&'a [i64]>> {
        Ok(self.attribute(name, Kind::Ints)?.map(|attribute| &attribute.ints[..]))
    }

    pub fn float(&mut self, name: &str) -> Result<Option<f32>> {
        Ok(self.attribute(name, Kind::Float)?.map(|attribute| attribute.f))
    }

    pub fn floats(&mut self, name: &str) -> Result<Option<&'a [f32]>> {
        Ok(self.attribute(name, Kind::Floats)?.map(|attribute| &attribute.floats[..]))
    }

    pub fn string(&mut self, name: &str) -> Result<Option<String>> {
        Ok(self.attribute(name, Kind::String)?.map(|attribute| text(&attribute.s)))
    }

    pub fn stored_tensor(&mut self, name: &str) -> Result<Option<&'a TensorProto>> {
        Ok(self.attribute(name, Kind::Tensor)?.and_then(|attribute| attribute.t.as_deref()))
    }

    /// A float attribute as an op takes it.
    pub fn number(&mut self, name: &str, default: f64) -> Result<Value> {
        Ok(float_to_json(self.float(name)?.map_or(default, f64::from)))
    }

    pub fn strings(&mut self, name: &str) -> Result<Option<Vec<String>>> {
        Ok(self.attribute(name, Kind::Strings)?.map(|attribute| attribute.strings.iter().map(text).collect()))
    }

    pub fn subgraph(&mut self, name: &str) -> Result<Option<&'a GraphProto>> {
        Ok(self.attribute(name, Kind::Graph)?.and_then(|attribute| attribute.g.as_deref()))
    }
}
