//! The translations of ops that make values: constants, ranges and dropout's masks.

use serde_json::{Value, json};

use super::only;
use crate::error::{Result, ensure};
use crate::format::onnx::node::Node;
use crate::graph::{TensorKind, float_to_json};
use crate::ops;
use crate::tensor::DType;

/// Larger integers are written as text, which a graph file keeps exact.
const EXACT_INTEGERS: u64 = 1 << 53;

/// One stored element, broadcast, which keeps every bit and takes no further memory.
pub fn constant_of_shape(node: &mut Node<'_, '_>) -> Result<()> {
    let shape = node.sizes(0)?;
    let value = match node.stored_tensor("value")? {
        Some(stored) => {
            let name = node.importer.graph.unique_name(node.output(0), "value");
            node.importer.add_stored(&name, stored, TensorKind::Constant)?
        }
        None => node.scalar("value", DType::Float32, 0.0)?,
    };
    let spec = node.spec(value);
    ensure!(spec.elements() == 1, InvalidAttribute, "attribute value must have one element, found {spec}");
    let value = if shape.len() < spec.rank() { node.reshape(value, &[], None)? } else { value };
    node.only_op(&ops::EXPAND, &[value], json!({ "shape": shape }))
}

pub fn range(node: &mut Node<'_, '_>) -> Result<()> {
    // Floats are computed in float64, which no type that this can ask for betters.
    node.ignore(&["stash_type"]);
    let first = node.input(0)?;
    let dtype = node.spec(first).dtype;
    let mut attributes = json!({ "dtype": dtype });
    for (index, (theirs, ours)) in [("start", "start"), ("limit", "stop"), ("delta", "step")].into_iter().enumerate() {
        attributes[ours] = if dtype.is_float() {
            float_to_json(only(theirs, node.known_floats(index)?)?)
        } else {
            let number = only(theirs, node.known_ints(index)?)?;
            if number.unsigned_abs() < EXACT_INTEGERS { Value::from(number) } else { number.to_string().into() }
        };
    }
    node.only_op(&ops::ARANGE, &[], attributes)
}

/// Before opset 12 nothing in the model asks for training, and runtimes drop nothing.
pub fn dropout(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    node.refuse_old_training()?;
    let (ratio, training, seed) = if node.opset() < 12 {
        node.ignore(&["ratio"]);
        (None, None, None)
    } else {
        (node.optional_input(1)?, node.optional_input(2)?, node.int("seed")?)
    };
    let known =
        if training.is_some() { node.constant(2)?.map(|mode| mode.values().any(|is_on| is_on != 0.0)) } else { None };
    let Some(training) = training.filter(|_| known != Some(false)) else {
        node.give(0, t)?;
        if node.output(1).is_none() {
            return Ok(());
        }
        let spec = node.spec(t);
        let dtype = if node.opset() < 10 { spec.dtype } else { DType::Bool };
        let mask = json!({ "shape": spec.shape, "value": 1, "dtype": dtype });
        return node.helper_op(&ops::FULL, &[], mask, node.output(1)).map(drop);
    };
    let mut ratio = ratio.map_or_else(|| node.scalar("ratio", DType::Float32, 0.5), Ok)?;
    if known.is_none() {
        let nothing = node.scalar("zero", node.spec(ratio).dtype, 0.0)?;
        ratio = node.step(&ops::WHERE, &[training, ratio, nothing])?;
    }
    let seed = node.seed(seed.map(|seed| seed as f64))?;
    node.all_outputs(&ops::DROPOUT, &[t, seed, ratio], Value::Null)
}
