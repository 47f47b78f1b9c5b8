//! The supported ONNX ops, and the translations of those that need no file of their own.

use serde_json::json;

use super::fold::Origin;
use super::model::is_default_domain;
use super::node::{Node, required};
use super::proto::NodeProto;
use super::tensor::{dtype_of_code, dtype_of_name};
use super::{indexing, layers, norms, pointwise, random, reductions, sequences, shapes, spatial};
use crate::error::{Result, bail, ensure};
use crate::graph::TensorKind;
use crate::ops;
use crate::tensor::HostTensor;

pub type Translation = fn(&mut Node<'_, '_>) -> Result<()>;

/// These concern only the float8 types, which are refused.
const FLOAT8_ATTRIBUTES: &[&str] = &["saturate", "round_mode"];

pub fn of(node: &NodeProto) -> Option<Translation> {
    is_default_domain(&node.domain).then(|| find(&node.op_type))?
}

fn find(op_type: &str) -> Option<Translation> {
    Some(match op_type {
        "Abs" => |node| pointwise::unary(node, &ops::ABS, &[]),
        "Add" => |node| pointwise::binary(node, &ops::ADD),
        "And" => |node| pointwise::binary(node, &ops::LOGICAL_AND),
        "Cast" => cast,
        "CastLike" => cast_like,
        "Ceil" => |node| pointwise::unary(node, &ops::CEIL, &[]),
        "Celu" => |node| pointwise::unary(node, &ops::CELU, &[("alpha", 1.0)]),
        "Clip" => pointwise::clip,
        "Constant" => constant,
        "Cos" => |node| pointwise::unary(node, &ops::COS, &[]),
        "Cosh" => |node| pointwise::unary(node, &ops::COSH, &[]),
        "Div" => |node| pointwise::binary(node, &ops::DIV),
        "Elu" => |node| pointwise::unary(node, &ops::ELU, &[("alpha", 1.0)]),
        "Equal" => |node| pointwise::binary(node, &ops::EQUAL),
        "Erf" => |node| pointwise::unary(node, &ops::ERF, &[]),
        "Exp" => |node| pointwise::unary(node, &ops::EXP, &[]),
        "Flatten" => shapes::flatten,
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
        "Identity" => |node| node.input(0).and_then(|t| node.give(0, t)),
        "If" => branch,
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
        "RandomNormal" | "RandomNormalLike" => random::normal,
        "RandomUniform" | "RandomUniformLike" => random::uniform,
        "Reciprocal" => |node| pointwise::unary(node, &ops::RECIPROCAL, &[]),
        "ReduceL1" => |node| reductions::plain(node, &ops::L1),
        "ReduceL2" => |node| reductions::plain(node, &ops::L2),
        "ReduceLogSum" => |node| reductions::plain(node, &ops::LOGSUM),
        "ReduceLogSumExp" => |node| reductions::plain(node, &ops::LOGSUMEXP),
        "ReduceMax" => |node| reductions::plain(node, &ops::MAX),
        "ReduceMean" => |node| reductions::plain(node, &ops::MEAN),
        "ReduceMin" => |node| reductions::plain(node, &ops::MIN),
        "ReduceSum" => |node| reductions::plain(node, &ops::SUM),
        "ReduceSumSquare" => |node| reductions::plain(node, &ops::SUMSQUARE),
        "Relu" => |node| pointwise::unary(node, &ops::RELU, &[]),
        "Reshape" => shapes::reshape,
        "Round" => |node| pointwise::unary(node, &ops::ROUND, &[]),
        "Selu" => pointwise::selu,
        "Shape" => shapes::shape_of,
        "Sigmoid" => |node| pointwise::unary(node, &ops::SIGMOID, &[]),
        "Sign" => |node| pointwise::unary(node, &ops::SIGN, &[]),
        "Sin" => |node| pointwise::unary(node, &ops::SIN, &[]),
        "Sinh" => |node| pointwise::unary(node, &ops::SINH, &[]),
        "Size" => shapes::size_of,
        "Softmax" => |node| reductions::softmax(node, &ops::SOFTMAX),
        "Softplus" => |node| pointwise::unary(node, &ops::SOFTPLUS, &[]),
        "Softsign" => |node| pointwise::unary(node, &ops::SOFTSIGN, &[]),
        "Sqrt" => |node| pointwise::unary(node, &ops::SQRT, &[]),
        "Squeeze" => shapes::squeeze,
        "Sub" => |node| pointwise::binary(node, &ops::SUB),
        "Sum" => |node| pointwise::fold(node, &ops::ADD, false),
        "Swish" => |node| pointwise::unary(node, &ops::SWISH, &[("alpha", 1.0)]),
        "Tan" => |node| pointwise::unary(node, &ops::TAN, &[]),
        "Tanh" => |node| pointwise::unary(node, &ops::TANH, &[]),
        "ThresholdedRelu" => |node| pointwise::unary(node, &ops::THRESHOLDED_RELU, &[("alpha", 1.0)]),
        "Transpose" => shapes::transpose,
        "Unsqueeze" => shapes::unsqueeze,
        "Where" => pointwise::choose,
        "Xor" => pointwise::xor,
        _ => {
            return [indexing::find, layers::find, sequences::find, spatial::find]
                .into_iter()
                .find_map(|find| find(op_type));
        }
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
        let (spec, rank) = (node.spec(t), node.spec(t).rank());
        let may_have_any_rank = index == 0 && node.opset() >= 29;
        ensure!(rank == 2 || may_have_any_rank, ShapeMismatch, "input {index} must be a matrix, found {spec}");
        if !node.flag(flag, false)? || rank < 2 {
            return Ok(t);
        }
        let order: Vec<usize> = (0..rank - 2).chain([rank - 1, rank - 2]).collect();
        node.helper_op(&ops::TRANSPOSE, &[t], json!({ "permutation": order }), None)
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

/// Only the branch that is taken is translated, so the other may hold anything.
fn branch(node: &mut Node<'_, '_>) -> Result<()> {
    let (condition, branches) = (node.input(0)?, [node.subgraph("else_branch")?, node.subgraph("then_branch")?]);
    let (spec, graph, folder) = (node.spec(condition), &node.importer.graph, &mut node.importer.folder);
    ensure!(spec.elements() == 1, ShapeMismatch, "the condition must have one element, found {spec}");
    let needs_data = matches!(folder.origin(graph, condition.id), Origin::Input(input) if input != condition.id);
    ensure!(!needs_data, Unsupported, "its condition is known only when the model runs");
    let holds = folder.value(graph, condition.id)?.value(0) != 0.0;
    let taken = required(if holds { "then_branch" } else { "else_branch" }, branches[usize::from(holds)])?;
    node.importer.walk(taken)?;
    for (index, output) in taken.output.iter().enumerate() {
        let tensor = node.importer.tensor(&output.name)?;
        node.give(index, tensor)?;
    }
    Ok(())
}
