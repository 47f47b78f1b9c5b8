//! The translations of element-wise nodes.

use serde_json::{Value, json};

use super::node::Node;
use crate::error::{Result, bail, ensure};
use crate::graph::{Handle, OpSchema};
use crate::ops;
use crate::tensor::{DType, HostTensor, shape};

/// The nearest float32 to ONNX's defaults for `Selu`.
const SELU_ALPHA: f64 = 1.6732631921768188;
const SELU_GAMMA: f64 = 1.0507010221481323;

/// `attributes` have the same names here as in ONNX, and come with ONNX's defaults.
pub fn unary(node: &mut Node<'_, '_>, schema: &'static OpSchema, attributes: &[(&str, f64)]) -> Result<()> {
    node.ignore(&["consumed_inputs"]);
    let given = attributes.iter().map(|&(name, default)| Ok((name.to_owned(), node.number(name, default)?)));
    let given = Value::Object(given.collect::<Result<_>>()?);
    let t = node.input(0)?;
    node.only_op(schema, &[t], given)
}

/// Before opset 7 only the second operand broadcast, on request, and from a chosen axis.
pub fn pair(node: &mut Node<'_, '_>) -> Result<[Handle; 2]> {
    let (lhs, mut rhs) = (node.input(0)?, node.input(1)?);
    if node.opset() < 7 {
        node.ignore(&["consumed_inputs"]);
        let (whole, mut part) = (node.spec(lhs).shape, node.spec(rhs).shape);
        let (broadcasts, axis) = (node.flag("broadcast", false)?, node.int("axis")?);
        ensure!(
            broadcasts || whole == part,
            ShapeMismatch,
            "the shapes {whole:?} and {part:?} differ, and broadcast is 0"
        );
        if let Some(axis) = axis.filter(|_| broadcasts) {
            let axis = shape::resolve_axis("axis", axis, whole.len())?;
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
    Ok([lhs, rhs])
}

pub fn binary(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    let operands = pair(node)?;
    node.only_op(schema, &operands, json!({}))
}

pub fn swapped(node: &mut Node<'_, '_>, schema: &'static OpSchema) -> Result<()> {
    let [lhs, rhs] = pair(node)?;
    node.only_op(schema, &[rhs, lhs], json!({}))
}

pub fn xor(node: &mut Node<'_, '_>) -> Result<()> {
    let operands = pair(node)?;
    let equal = node.step(&ops::EQUAL, &operands)?;
    node.only_op(&ops::LOGICAL_NOT, &[equal], json!({}))
}

pub fn modulo(node: &mut Node<'_, '_>) -> Result<()> {
    let truncates = node.flag("fmod", false)?;
    binary(node, if truncates { &ops::FMOD } else { &ops::REMAINDER })
}

/// A larger integer would be rounded, and lose whether it is odd.
fn is_exact_in_float32(exponents: Option<HostTensor>) -> bool {
    exponents.is_some_and(|exponents| exponents.values().all(|value| value.abs() <= f64::from(1 << 24)))
}

/// The exponent may be of any type. Both go to one that holds each of them.
pub fn pow(node: &mut Node<'_, '_>) -> Result<()> {
    let [base, exponent] = pair(node)?;
    let [dtype, other] = [base, exponent].map(|tensor| node.spec(tensor).dtype);
    if dtype == other {
        return node.only_op(&ops::POW, &[base, exponent], json!({}));
    }
    let common = match (dtype.is_float(), other.is_float()) {
        (false, false) => DType::Int64,
        (true, true) if other != DType::Float64 => dtype.arithmetic(),
        (true, false) if other.bytes() < 4 || is_exact_in_float32(node.constant(1)?) => dtype.arithmetic(),
        _ => DType::Float64,
    };
    let operands = [node.cast(base, common)?, node.cast(exponent, common)?];
    let power = node.step(&ops::POW, &operands)?;
    node.give_as(power, dtype)
}

pub fn choose(node: &mut Node<'_, '_>) -> Result<()> {
    let operands = [node.input(0)?, node.input(1)?, node.input(2)?];
    node.only_op(&ops::WHERE, &operands, json!({}))
}

/// `Max`, `Min`, `Sum` and `Mean`, which take any number of inputs.
pub fn fold(node: &mut Node<'_, '_>, schema: &'static OpSchema, is_mean: bool) -> Result<()> {
    node.ignore(&["consumed_inputs"]);
    let inputs = node.inputs()?;
    let (count, mut result) = (inputs.len(), inputs[0]);
    let dtype = node.spec(result).dtype;
    // A mean is in range where its sum may not be.
    let wide = if is_mean { dtype.arithmetic() } else { dtype };
    result = node.cast(result, wide)?;
    for &next in &inputs[1..] {
        let next = if is_mean { node.cast(next, wide)? } else { next };
        result = node.step(schema, &[result, next])?;
    }
    if is_mean {
        let count = node.scalar("count", wide, count as f64)?;
        result = node.step(&ops::DIV, &[result, count])?;
    }
    node.give_as(result, dtype)
}

/// The bounds are attributes before opset 11, and inputs from then on.
pub fn clip(node: &mut Node<'_, '_>) -> Result<()> {
    if node.opset() < 11 {
        return unary(node, &ops::CLIP, &[("min", f32::MIN.into()), ("max", f32::MAX.into())]);
    }
    let mut t = node.input(0)?;
    let dtype = node.spec(t).dtype;
    for (index, schema) in [(1, &ops::MAXIMUM), (2, &ops::MINIMUM)] {
        // As the right operand, an element on a bound keeps its gradient.
        if let Some(bound) = node.optional_input(index)? {
            let bound = if node.spec(t).rank() == 0 { node.reshape(bound, &[], None)? } else { bound };
            t = node.step(schema, &[bound, t])?;
        }
    }
    node.give_as(t, dtype)
}

pub fn gelu(node: &mut Node<'_, '_>) -> Result<()> {
    match node.string("approximate")?.as_deref() {
        None | Some("none") => unary(node, &ops::GELUERF, &[]),
        Some("tanh") => unary(node, &ops::GELU, &[]),
        Some(other) => bail!(InvalidAttribute, "attribute approximate must be none or tanh, found \"{other}\""),
    }
}

pub fn selu(node: &mut Node<'_, '_>) -> Result<()> {
    ensure!(node.opset() >= 6, Unsupported, "its defaults before opset 6 are not supported");
    let (t, alpha) = (node.input(0)?, node.number("alpha", SELU_ALPHA)?);
    let gamma = node.float("gamma")?.map_or(SELU_GAMMA, f64::from);
    let operands = [
        node.helper_op(&ops::ELU, &[t], json!({ "alpha": alpha }), None)?,
        node.scalar("gamma", node.spec(t).dtype, gamma)?,
    ];
    node.only_op(&ops::MUL, &operands, json!({}))
}

pub fn mish(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let soft = node.step(&ops::SOFTPLUS, &[t])?;
    let gate = node.step(&ops::TANH, &[soft])?;
    node.only_op(&ops::MUL, &[t, gate], json!({}))
}

/// A positive element never meets the slope, so it cannot overflow.
pub fn prelu(node: &mut Node<'_, '_>) -> Result<()> {
    ensure!(node.opset() >= 7, Unsupported, "its slope is supported from opset 7, where it broadcasts");
    let (t, slope) = (node.input(0)?, node.input(1)?);
    let zero = node.scalar("zero", node.spec(t).dtype, 0.0)?;
    let (is_positive, negative) = (node.step(&ops::GREATER, &[t, zero])?, node.step(&ops::MINIMUM, &[zero, t])?);
    let scaled = node.step(&ops::MUL, &[negative, slope])?;
    node.only_op(&ops::WHERE, &[is_positive, t, scaled], json!({}))
}

pub fn is_inf(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let mut detects = |name| node.int(name).map(|flag| flag != Some(0));
    let wanted = match (detects("detect_negative")?, detects("detect_positive")?) {
        (true, true) => return node.only_op(&ops::ISINF, &[t], json!({})),
        (true, false) => f64::NEG_INFINITY,
        (false, true) => f64::INFINITY,
        (false, false) => f64::NAN,
    };
    let wanted = node.scalar("wanted", node.spec(t).dtype, wanted)?;
    node.only_op(&ops::EQUAL, &[t, wanted], json!({}))
}
