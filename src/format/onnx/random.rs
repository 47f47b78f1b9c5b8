//! The translations of random nodes, and their seeds.

use serde_json::json;

use super::fold::Origin;
use super::node::{Node, required};
use super::tensor::dtype_of_code;
use crate::error::Result;
use crate::graph::{Handle, OpSchema};
use crate::ops;
use crate::tensor::{DType, HostTensor};

impl Node<'_, '_> {
    /// The seed tensor of a random node, from its attribute. Nothing that follows from it is folded.
    pub fn seed(&mut self, given: Option<f64>) -> Result<Handle> {
        let words: [u32; 2] = match given {
            Some(seed) if seed == f64::from(seed as u32) => [seed as u32, 0],
            Some(seed) => [(seed as f32).to_bits(), u32::MAX],
            // The first has seed 0. The others must differ from it, or their samples would be equal.
            None => {
                self.importer.unseeded_nodes += 1;
                [0, self.importer.unseeded_nodes - 1]
            }
        };
        let seed = self.helper_constant("seed", HostTensor::from_elements(&[2], &words)?)?;
        self.importer.folder.mark(&self.importer.graph, seed.id, Origin::Random);
        Ok(seed)
    }
}

pub fn normal(node: &mut Node<'_, '_>) -> Result<()> {
    draw(node, &ops::RANDOM_NORMAL, [("mean", "mean"), ("scale", "std")])
}

pub fn uniform(node: &mut Node<'_, '_>) -> Result<()> {
    draw(node, &ops::RANDOM_UNIFORM, [("low", "low"), ("high", "high")])
}

/// `parameters` pairs ONNX's names with ours; their defaults are 0 and 1 for both distributions.
fn draw(node: &mut Node<'_, '_>, schema: &'static OpSchema, parameters: [(&str, &str); 2]) -> Result<()> {
    let (shape, usual_dtype) = if node.proto.op_type.ends_with("Like") {
        let model = node.input(0).map(|t| node.spec(t))?;
        (json!(model.shape), model.dtype)
    } else {
        (json!(required("shape", node.ints("shape")?)?), DType::Float32)
    };
    let dtype = node.int("dtype")?.map_or(Ok(usual_dtype), dtype_of_code)?;
    let mut attributes = json!({ "shape": shape, "dtype": dtype });
    for ((theirs, ours), default) in parameters.into_iter().zip([0.0, 1.0]) {
        attributes[ours] = node.number(theirs, default)?;
    }
    let seed = node.float("seed")?.map(f64::from);
    let seed = node.seed(seed)?;
    node.only_op(schema, &[seed], attributes)
}
