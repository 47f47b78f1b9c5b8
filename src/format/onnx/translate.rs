//! The supported ONNX ops, and the translations of those that need no file of their own.

use serde_json::{Value, json};

use super::node::{Node, required};
use super::tensor::{dtype_of_code, dtype_of_name};
use super::{indexing, layers, norms, pointwise, reductions, spatial};
use crate::error::{Result, bail, ensure, refusal};
use crate::graph::{OpSchema, TensorKind};
use crate::ops;
use crate::tensor::{HostTensor, shape};

pub type Translation = fn(&mut Node<'_, '_>) -> Result<()>;

/// These concern only the float8 types, which are refused.
const FLOAT8_ATTRIBUTES: &[&str] = &["saturate", "round_mode"];

pub fn find(op_type: &str) -> Option<Translation> {
    Some(match op_type {
        "Abs" => |node| pointwise::unary(node, &ops::ABS, &[]),
        "Add" => |node| pointwise::binary(node, &ops::ADD),
        "And" => |node| pointwise::binary(node, &ops::LOGICAL_AND),
        "Cast" => cast,
        "CastLike" => cast_like,
        "Ceil" => |node| pointwise::unary(node, &ops::CEIL, &[]),
        "Clip" => pointwise::clip,
        "Constant" => constant,
        "Cos" => |node| pointwise::unary(node, &ops::COS, &[]),
        "Div" => |node| pointwise::binary(node, &ops::DIV),
        "Elu" => |node| pointwise::unary(node, &ops::ELU, &[("alpha", 1.0)]),
        "Equal" => |node| pointwise::binary(node, &ops::EQUAL),
        "Erf" => |node| pointwise::unary(node, &ops::ERF, &[]),
        "Exp" => |node| pointwise::unary(node, &ops::EXP, &[]),
        "Flatten" => flatten,
        "Floor" => |node| pointwise::unary(node, &ops::FLOOR, &[]),
        "Gelu" => pointwise::gelu,
        "Gemm" => gemm,
        "GlobalAveragePool" => |node| reductions::global_pool(node, &ops::MEAN),
        "GlobalMaxPool" => |node| reductions::global_pool(node, &ops::MAX),
        "Greater" => |node| pointwise::binary(node, &ops::GREATER),
        "GreaterOrEqual" => |node| pointwise::binary(node, &ops::GREATER_EQUAL),
        "GroupNormalization" => norms::group,
        "HardSigmoid" => |node| pointwise::unary(node, &ops::HARD_SIGMOID, &[("alpha", 0.2), ("beta", 0.5)]),
        "HardSwish" => |node| pointwise::unary(node, &ops::HARD_SWISH, &[]),
        "Identity" => identity,
        "InstanceNormalization" => norms::instance,
        "IsInf" => pointwise::is_inf,
        "IsNaN" => |node| pointwise::unary(node, &ops::ISNAN, &[]),
        "LayerNormalization" => norms::layer,
        "LeakyRelu" => |node| pointwise::unary(node, &ops::LEAKY_RELU, &[("alpha", 0.01)]),
        "Less" => |node| pointwise::swapped(node, &ops::GREATER),
        "LessOrEqual" => |node| pointwise::swapped(node, &ops::GREATER_EQUAL),
        "Log" => |node| pointwise::unary(node, &ops::LOG, &[]),
        "LogSoftmax" => |node| reductions::softmax(node, &ops::LOG_SOFTMAX),
        "LRN" => norms::local_response,
        "MatMul" => matmul,
        "Max" => |node| pointwise::fold(node, &ops::MAXIMUM, false),
        "Mean" => |node| pointwise::fold(node, &ops::ADD, true),
        "Min" => |node| pointwise::fold(node, &ops::MINIMUM, false),
        "Mish" => pointwise::mish,
        "Mod" => pointwise::modulo,
        "Mul" => |node| pointwise::binary(node, &ops::MUL),
        "Neg" => |node| pointwise::unary(node, &ops::NEGATE, &[]),
        "Not" => |node| pointwise::unary(node, &ops::LOGICAL_NOT, &[]),
        "Or" => |node| pointwise::binary(node, &ops::LOGICAL_OR),
        "Pow" => pointwise::pow,
        "PRelu" => pointwise::prelu,
        "RandomNormal" => |node| random(node, &ops::RANDOM_NORMAL, [("mean", "mean"), ("scale", "std")]),
        "RandomUniform" => |node| random(node, &ops::RANDOM_UNIFORM, [("low", "low"), ("high", "high")]),
        "Reciprocal" => |node| pointwise::unary(node, &ops::RECIPROCAL, &[]),
        "ReduceL1" => |node| reductions::composed(node, Some(&ops::ABS), None),
        "ReduceL2" => |node| reductions::composed(node, Some(&ops::MUL), Some(&ops::SQRT)),
        "ReduceLogSum" => |node| reductions::composed(node, None, Some(&ops::LOG)),
        "ReduceLogSumExp" => reductions::log_sum_exp,
        "ReduceMax" => |node| reductions::plain(node, &ops::MAX),
        "ReduceMean" => |node| reductions::plain(node, &ops::MEAN),
        "ReduceMin" => |node| reductions::plain(node, &ops::MIN),
        "ReduceSum" => |node| reductions::plain(node, &ops::SUM),
        "ReduceSumSquare" => |node| reductions::composed(node, Some(&ops::MUL), None),
        "Relu" => |node| pointwise::unary(node, &ops::RELU, &[]),
        "Reshape" => reshape,
        "Round" => |node| pointwise::unary(node, &ops::ROUND, &[]),
        "Selu" => pointwise::selu,
        "Sigmoid" => |node| pointwise::unary(node, &ops::SIGMOID, &[]),
        "Sign" => |node| pointwise::unary(node, &ops::SIGN, &[]),
        "Sin" => |node| pointwise::unary(node, &ops::SIN, &[]),
        "Softmax" => |node| reductions::softmax(node, &ops::SOFTMAX),
        "Softplus" => |node| pointwise::unary(node, &ops::SOFTPLUS, &[]),
        "Sqrt" => |node| pointwise::unary(node, &ops::SQRT, &[]),
        "Squeeze" => squeeze,
        "Sub" => |node| pointwise::binary(node, &ops::SUB),
        "Sum" => |node| pointwise::fold(node, &ops::ADD, false),
        "Swish" => |node| pointwise::unary(node, &ops::SWISH, &[("alpha", 1.0)]),
        "Tanh" => |node| pointwise::unary(node, &ops::TANH, &[]),
        "Transpose" => transpose,
        "Unsqueeze" => unsqueeze,
        "Where" => pointwise::choose,
        "Xor" => pointwise::xor,
        _ => return [indexing::find, layers::find, spatial::find].into_iter().find_map(|find| find(op_type)),
    })
}

fn matmul(node: &mut Node<'_, '_>) -> Result<()> {
    let operands = [node.input(0)?, node.input(1)?];
    node.only_op(&ops::MATMUL, &operands, json!({}))
}

fn gemm(node: &mut Node<'_, '_>) -> Result<()> {
    // Before opset 7 this had to be set for C to broadcast, which it otherwise has no need to.
    node.ignore(&["broadcast"]);
    let mut matrix = |index: usize, flag: &str| {
        let t = node.input(index)?;
        let spec = node.spec(t);
        ensure!(spec.rank() == 2, ShapeMismatch, "input {index} must be a matrix, found {spec}");
        if node.int(flag)?.unwrap_or(0) == 0 { Ok(t) } else { node.step(&ops::TRANSPOSE, &[t]) }
    };
    let operands = [matrix(0, "transA")?, matrix(1, "transB")?];
    let [alpha, beta] = [node.float("alpha")?, node.float("beta")?].map(|scale| scale.map_or(1.0, f64::from));
    let addend = node.optional_input(2)?.filter(|_| beta != 0.0);
    if addend.is_none() && alpha == 1.0 {
        return node.only_op(&ops::MATMUL, &operands, json!({}));
    }
    let product = node.main_op(&ops::MATMUL, &operands, json!({}), None)?[0];
    let spec = node.spec(product);
    let is_exact = spec.dtype.is_float() || (alpha.fract() == 0.0 && beta.fract() == 0.0);
    ensure!(is_exact, Unsupported, "alpha and beta must be whole numbers for {}", spec.dtype);
    let mut scaled = |t, name, scale: f64| {
        if scale == 1.0 {
            return Ok(t);
        }
        let scale = node.scalar(name, spec.dtype, scale)?;
        node.step(&ops::MUL, &[t, scale])
    };
    let product = scaled(product, "alpha", alpha)?;
    let Some(addend) = addend else { return node.give_as(product, spec.dtype) };
    let addend = scaled(addend, "beta", beta)?;
    let sum = node.helper_op(&ops::ADD, &[product, addend], json!({}), node.output(0))?;
    ensure!(node.spec(sum) == spec, ShapeMismatch, "C must broadcast to the product's shape {:?}", spec.shape);
    Ok(())
}

fn cast_like(node: &mut Node<'_, '_>) -> Result<()> {
    node.ignore(FLOAT8_ATTRIBUTES);
    let (t, model) = (node.input(0)?, node.input(1)?);
    node.only_op(&ops::CAST, &[t], json!({ "data_type": node.spec(model).dtype }))
}

fn flatten(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, axis) = (node.input(0)?, node.int("axis")?.unwrap_or(1));
    let sizes = node.spec(t).shape;
    let cut =
        if axis == sizes.len() as i64 { sizes.len() } else { shape::resolve_axes("axis", &[axis], sizes.len())?[0] };
    node.only_op(
        &ops::RESHAPE,
        &[t],
        json!({ "shape": [shape::elements(&sizes[..cut]), shape::elements(&sizes[cut..])] }),
    )
}

fn squeeze(node: &mut Node<'_, '_>) -> Result<()> {
    let t = node.input(0)?;
    let sizes = node.spec(t).shape;
    let axes = match node.axes(node.opset() >= 13)? {
        Some(axes) => shape::resolve_axes("axes", &axes, sizes.len())?,
        None => (0..sizes.len()).filter(|&axis| sizes[axis] == 1).collect(),
    };
    ensure!(
        axes.iter().all(|&axis| sizes[axis] == 1),
        ShapeMismatch,
        "the axes {axes:?} of {sizes:?} must have size 1"
    );
    let kept: Vec<u64> = (0..sizes.len()).filter(|axis| !axes.contains(axis)).map(|axis| sizes[axis]).collect();
    node.only_op(&ops::RESHAPE, &[t], json!({ "shape": kept }))
}

fn unsqueeze(node: &mut Node<'_, '_>) -> Result<()> {
    let (t, axes) = (node.input(0)?, required("axes", node.axes(node.opset() >= 13)?)?);
    let mut sizes = node.spec(t).shape;
    let mut axes = shape::resolve_axes("axes", &axes, sizes.len() + axes.len())?;
    axes.sort_unstable();
    axes.into_iter().for_each(|axis| sizes.insert(axis, 1));
    node.only_op(&ops::RESHAPE, &[t], json!({ "shape": sizes }))
}

fn cast(node: &mut Node<'_, '_>) -> Result<()> {
    node.ignore(FLOAT8_ATTRIBUTES);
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
