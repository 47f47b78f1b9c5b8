//! The supported ONNX ops, and the translations of all but the norms.

use serde_json::{Value, json};

use super::node::{Node, required};
use super::norms;
use super::tensor::{dtype_of_code, dtype_of_name};
use crate::error::{Result, bail, ensure, refusal};
use crate::graph::{OpSchema, TensorKind};
use crate::ops;
use crate::tensor::{HostTensor, shape};

type Translation = fn(&mut Node<'_, '_>) -> Result<()>;

pub fn find(op_type: &str) -> Option<Translation> {
    Some(match op_type {
        "Add" => |node| arithmetic(node, &ops::ADD),
        "Cast" => cast,
        "Constant" => constant,
        "Div" => |node| arithmetic(node, &ops::DIV),
        "GroupNormalization" => norms::group,
        "Identity" => identity,
        "InstanceNormalization" => norms::instance,
        "LayerNormalization" => norms::layer,
        "LRN" => norms::local_response,
        "MatMul" => matmul,
        "Mul" => |node| arithmetic(node, &ops::MUL),
        "RandomNormal" => |node| random(node, &ops::RANDOM_NORMAL, [("mean", "mean"), ("scale", "std")]),
        "RandomUniform" => |node| random(node, &ops::RANDOM_UNIFORM, [("low", "low"), ("high", "high")]),
        "Reshape" => reshape,
        "Sub" => |node| arithmetic(node, &ops::SUB),
        "Transpose" => transpose,
        _ => return None,
    })
}

fn arithmetic(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    let (lhs, mut rhs) = (node.input(0)?, node.input(1)?);
    // Before opset 7 only the second operand broadcast, on request, and from a chosen axis.
    if node.opset() < 7 {
        node.ignore(&["consumed_inputs"]);
        let (whole, mut part) = (node.spec(lhs).shape, node.spec(rhs).shape);
        let (broadcasts, axis) = (node.int("broadcast")?.unwrap_or(0) != 0, node.int("axis")?);
        ensure!(
            broadcasts || whole == part,
            ShapeMismatch,
            "the shapes {whole:?} and {part:?} differ, and broadcast is 0"
        );
        if let Some(axis) = axis.filter(|_| broadcasts) {
            let axis = shape::resolve_axes("axis", &[axis], whole.len())?[0];
            ensure!(
                axis + part.len() <= whole.len(),
                ShapeMismatch,
                "{part:?} does not fit {whole:?} from axis {axis}"
            );
            part.resize(whole.len() - axis, 1);
            rhs = node.reshape(rhs, &part, None)?;
        }
        let fits = shape::broadcast(&whole, &part).is_some_and(|result| result == whole);
        ensure!(fits, ShapeMismatch, "the shape {part:?} does not broadcast to {whole:?}");
    }
    node.only_op(schema, &[lhs, rhs], json!({}))
}

fn matmul(node: &mut Node<'_, '_>) -> Result<()> {
    let operands = [node.input(0)?, node.input(1)?];
    node.only_op(&ops::MATMUL, &operands, json!({}))
}

fn cast(node: &mut Node<'_, '_>) -> Result<()> {
    // These concern only the float8 types, which are refused.
    node.ignore(&["saturate", "round_mode"]);
    let dtype = if node.opset() < 6 {
        dtype_of_name(&required("to", node.string("to")?)?)?
    } else {
        dtype_of_code(required("to", node.int("to")?)?)?
    };
    let t = node.input(0)?;
    node.only_op(&ops::CAST, &[t], json!({ "data_type": dtype }))
}

fn identity(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    node.only_op(&ops::RESHAPE, &[t], json!({ "shape": node.spec(t).shape }))
}

fn reshape(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let mut sizes = if node.opset() < 5 {
        node.ignore(&["consumed_inputs"]);
        required("shape", node.ints("shape")?)?.to_vec()
    } else {
        node.sizes(1)?
    };
    if node.opset() < 14 || node.int("allowzero")?.unwrap_or(0) == 0 {
        let old = node.spec(t).shape;
        for (axis, size) in sizes.iter_mut().enumerate().filter(|(_, size)| **size == 0) {
            let beyond = || refusal!(ShapeMismatch, "the 0 at position {axis} of the shape copies no axis of {old:?}");
            *size = *old.get(axis).ok_or_else(beyond)? as i64;
        }
    }
    node.only_op(&ops::RESHAPE, &[t], json!({ "shape": sizes }))
}

fn transpose(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let attributes = node.ints("perm")?.map_or_else(|| json!({}), |axes| json!({ "permutation": axes }));
    node.only_op(&ops::TRANSPOSE, &[t], attributes)
}

fn constant(node: &mut Node<'_, '_>) -> Result<()> {
    let name = node.output(0).unwrap_or_default();
    if let Some(proto) = node.stored_tensor("value")? {
        return node.importer.add_stored(name, proto, TensorKind::Constant).map(drop);
    }
    let value = if let Some(value) = node.float("value_float")? {
        HostTensor::from_elements(&[], &[value])?
    } else if let Some(values) = node.floats("value_floats")? {
        HostTensor::from_elements(&[values.len() as u64], values)?
    } else if let Some(value) = node.int("value_int")? {
        HostTensor::from_elements(&[], &[value])?
    } else if let Some(values) = node.ints("value_ints")? {
        HostTensor::from_elements(&[values.len() as u64], values)?
    } else {
        bail!(Unsupported, "only a dense value of numbers is supported")
    };
    node.importer.graph.add_tensor(name, TensorKind::Constant, value.spec().clone(), Some(value)).map(drop)
}

/// `parameters` pairs ONNX's names with ours; their defaults are 0 and 1 for both distributions.
fn random(node: &mut Node<'_, '_>, schema: &'static OpSchema, parameters: [(&str, &str); 2]) -> Result<()> {
    ensure!(!node.importer.is_folding(), Unsupported, "random values cannot decide a shape");
    let dtype = dtype_of_code(node.int("dtype")?.unwrap_or(1))?;
    let mut attributes: Value = json!({ "shape": required("shape", node.ints("shape")?)?, "dtype": dtype });
    for ((theirs, ours), default) in parameters.into_iter().zip([0.0, 1.0]) {
        attributes[ours] = node.number(theirs, default)?;
    }
    let words: [u32; 2] = match node.float("seed")? {
        Some(seed) if f64::from(seed) == f64::from(seed as u32) => [seed as u32, 0],
        Some(seed) => [seed.to_bits(), u32::MAX],
        // The first has seed 0. The others must differ from it, or their samples would be equal.
        None => {
            node.importer.unseeded_nodes += 1;
            [0, node.importer.unseeded_nodes - 1]
        }
    };
    let seed = node.helper_constant("seed", HostTensor::from_elements(&[2], &words)?)?;
    node.only_op(schema, &[seed], attributes)
}
