//! Counts a file's messages before it is decoded, since two bytes of one take a hundred in memory.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use crate::error::{Result, ensure};
use crate::graph::check_op_count;

const MAX_FIELDS: usize = 1 << 22;
/// The decoder refuses anything deeper.
const MAX_DEPTH: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Message {
    Model,
    Function,
    Graph,
    Node,
    Attribute,
    Tensor,
    Declaration,
    Type,
    TensorType,
    Shape,
}

impl Message {
    /// The message in a field, if it has repeated fields of its own.
    fn inner(self, field: u32) -> Option<Self> {
        use Message::*;
        Some(match (self, field) {
            (Model, 7) | (Attribute, 6) => Graph,
            (Model, 25) => Function,
            (Graph, 1) | (Function, 7) => Node,
            (Node, 5) | (Function, 11) => Attribute,
            (Graph | Attribute, 5) => Tensor,
            (Graph, 11..=13) | (Function, 12) => Declaration,
            (Declaration, 2) => Type,
            (Type, 1) => TensorType,
            (TensorType, 2) => Shape,
            _ => return None,
        })
    }
}

#[derive(Default)]
struct Census {
    fields: usize,
    nodes: usize,
}

impl Census {
    /// Stops at damage, which the decoder describes better.
    fn count(&mut self, message: Message, mut rest: &[u8], depth: usize) -> Result<()> {
        self.nodes += usize::from(message == Message::Node);
        check_op_count(self.nodes)?;
        while let Ok((field, wire_type)) = decode_key(&mut rest) {
            let mut body = rest;
            if depth > MAX_DEPTH || skip_field(wire_type, field, &mut rest, DecodeContext::default()).is_err() {
                break;
            }
            if wire_type == WireType::LengthDelimited && decode_varint(&mut body).is_ok() {
                self.fields += 1;
                ensure!(self.fields <= MAX_FIELDS, TooLarge, "an ONNX file may have {MAX_FIELDS} names and parts");
                if let Some(inner) = message.inner(field) {
                    self.count(inner, &body[..body.len() - rest.len()], depth + 1)?;
                }
            }
        }
        Ok(())
    }
}

pub fn check_limits(message: Message, bytes: &[u8]) -> Result<()> {
    Census::default().count(message, bytes, 0)
}
