//! ONNX's normalisations, as reshapes and casts around `group_norm` and `layer_norm`.

use serde_json::{Value, json};

use super::node::{Node, required};
use super::tensor::dtype_of_code;
use crate::error::{Result, ensure};
use crate::graph::Handle;
use crate::ops;
use crate::tensor::{DType, HostTensor, Spec, shape};

const DEFAULT_EPSILON: f64 = 1e-5;

pub fn local_response(node: &mut Node<'_, '_>) -> Result<()> {
    let attributes = json!({
        "size": required("size", node.int("size")?)?,
        "alpha": node.number("alpha", 1e-4)?,
        "beta": node.number("beta", 0.75)?,
        "bias": node.number("bias", 1.0)?,
    });
    let t = node.input(0)?;
    node.only_op(&ops::LRN, &[t], attributes)
}

pub fn instance(node: &mut Node<'_, '_>) -> Result<()> {
    if node.opset() < 6 {
        node.ignore(&["consumed_inputs"]);
    }
    let operands = [node.input(0)?, node.input(1)?, node.input(2)?];
    let groups = channels(&node.spec(operands[0]))?.max(1);
    let attributes = json!({ "num_groups": groups, "eps": node.number("epsilon", DEFAULT_EPSILON)? });
    node.only_op(&ops::GROUP_NORM, &operands, attributes)
}

pub fn group(node: &mut Node<'_, '_>) -> Result<()> {
    let [mut x, mut scale, mut bias] = [node.input(0)?, node.input(1)?, node.input(2)?];
    let spec = node.spec(x);
    let (channels, groups) = (channels(&spec)?, required("num_groups", node.int("num_groups")?)?);
    let divides = groups > 0 && channels % groups as u64 == 0;
    ensure!(divides, InvalidAttribute, "num_groups must divide the {channels} channels, found {groups}");
    let attributes = json!({ "num_groups": groups, "eps": node.number("epsilon", DEFAULT_EPSILON)? });

    // Scale and bias are per group until opset 20, so each group is presented as one channel.
    let is_per_group = node.opset() < 21;
    let (count, unit) = if is_per_group { (groups as u64, "group") } else { (channels, "channel") };
    for (name, operand) in [("scale", scale), ("bias", bias)] {
        let (expected, found, opset) = (Spec::new(spec.dtype, [count]), node.spec(operand), node.opset());
        ensure!(found.dtype == spec.dtype, TypeMismatch, "{name} must be {expected}, found {found}");
        let fits = found.elements() == count;
        ensure!(
            fits,
            ShapeMismatch,
            "at opset {opset} {name} has a value per {unit}: expected {expected}, found {found}"
        );
    }
    if is_per_group {
        x = node.reshape(x, &[spec.shape[0], count, shape::elements(&spec.shape[1..]) / count], None)?;
    } else if stash_type(node)? == DType::Float64 {
        let wide = DType::Float64;
        [x, scale, bias] = [node.cast(x, wide)?, node.cast(scale, wide)?, node.cast(bias, wide)?];
    }
    if node.spec(x) == spec {
        return node.only_op(&ops::GROUP_NORM, &[x, scale, bias], attributes);
    }
    let y = node.main_op(&ops::GROUP_NORM, &[x, scale, bias], attributes, None)?[0];
    deliver(node, y, &spec, 0)
}

pub fn layer(node: &mut Node<'_, '_>) -> Result<()> {
    let (x, scale, bias) = (node.input(0)?, node.input(1)?, node.optional_input(2)?);
    let spec = node.spec(x);
    let axis = shape::resolve_axis("axis", node.int("axis")?.unwrap_or(-1), spec.rank())?;
    let (outer, normalised) = spec.shape.split_at(axis);
    let (rows, columns) = (shape::elements(outer), shape::elements(normalised));
    let (eps, stash) = (node.number("epsilon", DEFAULT_EPSILON)?, stash_type(node)?);
    let mut is_per_column = true;
    for (name, operand) in [("Scale", Some(scale)), ("B", bias)] {
        let Some(found) = operand.map(|operand| node.spec(operand)) else { continue };
        ensure!(found.dtype == spec.dtype, TypeMismatch, "{name} must be {} like X, found {found}", spec.dtype);
        let fits = shape::broadcast(&spec.shape, &found.shape).is_some_and(|result| result == spec.shape);
        ensure!(fits, ShapeMismatch, "{name} must broadcast to X's shape {:?}, found {:?}", spec.shape, found.shape);
        let trailing = &found.shape[found.rank().saturating_sub(normalised.len())..];
        is_per_column &= found.elements() == columns && shape::elements(trailing) == columns;
    }

    // The op works in float32 anyway, but stores its statistics in its operand's type.
    let wants_statistics = node.output(1).or(node.output(2)).is_some();
    let widens = stash.bytes() > spec.dtype.bytes() && (wants_statistics || stash == DType::Float64);
    let results = match bias.filter(|_| is_per_column && !widens) {
        Some(bias) => {
            let flat = node.reshape(x, &[rows, columns], None)?;
            let operands = [flat, node.reshape(scale, &[columns], None)?, node.reshape(bias, &[columns], None)?];
            let name = node.output(0).filter(|_| flat == x);
            let results = node.main_op(&ops::LAYER_NORM, &operands, json!({ "eps": eps }), name)?;
            if name.is_none() {
                deliver(node, results[0], &spec, 0)?;
            }
            results
        }
        None => {
            let wide = node.cast(x, if widens { stash } else { spec.dtype })?;
            let results = standardise(node, wide, [rows, columns], eps)?;
            let standard = node.cast(results[0], spec.dtype)?;
            let standard = node.reshape(standard, &spec.shape, None)?;
            let name = node.output(0);
            let scaled = node.helper_op(&ops::MUL, &[standard, scale], json!({}), name.filter(|_| bias.is_none()))?;
            if let Some(bias) = bias {
                node.helper_op(&ops::ADD, &[scaled, bias], json!({}), name)?;
            }
            results
        }
    };
    let statistics = Spec::new(stash, [outer, &vec![1; normalised.len()]].concat());
    (1..3).try_for_each(|output| deliver(node, results[output], &statistics, output))
}

/// Normalises each row with no scale or bias. As one channel, a row needs just one neutral pair.
fn standardise(node: &mut Node<'_, '_>, x: Handle, [rows, columns]: [u64; 2], eps: Value) -> Result<Vec<Handle>> {
    let single = Spec::new(node.spec(x).dtype, [1]);
    let operands = [
        node.reshape(x, &[rows, 1, columns], None)?,
        node.helper_constant("one", HostTensor::from_f64(single.clone(), &[1.0])?)?,
        node.helper_constant("zero", HostTensor::from_f64(single, &[0.0])?)?,
    ];
    node.main_op(&ops::LAYER_NORM, &operands, json!({ "eps": eps }), None)
}

/// Gives a result the type, shape and name of one of the node's outputs, if the model wants it.
fn deliver(node: &mut Node<'_, '_>, result: Handle, spec: &Spec, output: usize) -> Result<()> {
    let Some(name) = node.output(output) else { return Ok(()) };
    let result = node.cast(result, spec.dtype)?;
    node.reshape(result, &spec.shape, Some(name)).map(drop)
}

fn channels(spec: &Spec) -> Result<u64> {
    ensure!(spec.rank() >= 2, ShapeMismatch, "the input must be [N, C, …], found {spec}");
    Ok(spec.shape[1])
}

fn stash_type(node: &mut Node<'_, '_>) -> Result<DType> {
    let dtype = dtype_of_code(node.int("stash_type")?.unwrap_or(1))?;
    ensure!(dtype.is_float(), InvalidAttribute, "stash_type must be a float type, found {dtype}");
    Ok(dtype)
}
