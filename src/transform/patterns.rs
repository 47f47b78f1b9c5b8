//! Finds layer norms and group norms that are spelt out, and puts the single op in their place.
//!
//! A pattern must compute the same function as the op, and nothing else may use its intermediates.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::rewrite::{Change, Rewrite};
use crate::error::Result;
use crate::graph::{Graph, Handle, Node, OpCall, OpSchema, TensorId, TensorKind};
use crate::ops;
use crate::tensor::shape::{elements, resolve_axes};
use crate::tensor::{HostTensor, Spec};

/// The graph with its norms fused, or `None` if it has none to fuse.
///
/// `is_wanted` names intermediates that must stay, and `value_of` gives the values that are known.
pub fn fuse_norms(
    graph: &Graph,
    is_wanted: &dyn Fn(TensorId) -> bool,
    value_of: &mut dyn FnMut(TensorId) -> Option<HostTensor>,
) -> Result<Option<Graph>> {
    let mut matcher = Matcher { graph, outputs: graph.outputs().iter().copied().collect(), is_wanted, value_of };
    let mut rewrite = Rewrite::default();
    for (_, node) in graph.nodes() {
        if let Some((result, norm)) = matcher.layer_norm(node).or_else(|| matcher.group_norm(node)) {
            let operands = [norm.t].into_iter().chain(norm.affine.into_iter().flatten()).collect();
            let build = move |graph: &mut Graph, operands: &[Handle], name: &str| norm.add_to(graph, operands, name);
            rewrite.changes.insert(result, Change::Built(operands, Box::new(build)));
        }
    }
    (!rewrite.changes.is_empty()).then(|| rewrite.apply(graph, &mut |_| None)).transpose()
}

struct Norm {
    t: TensorId,
    /// The weight and the bias. Without them t is seen as one channel.
    affine: Option<[TensorId; 2]>,
    /// The shape in which the op takes t, and that of the pattern's result.
    seen_as: Vec<u64>,
    shape: Vec<u64>,
    /// The op, but for its operands.
    call: OpCall,
}

impl Norm {
    fn add_to(&self, graph: &mut Graph, operands: &[Handle], name: &str) -> Result<Handle> {
        let add = |graph: &mut Graph, schema, operands: &[Handle], attributes, op_name, output: Option<&str>| {
            let mut call = OpCall::new(schema, operands, attributes);
            (call.name, call.scope, call.source) = (op_name, self.call.scope.clone(), self.call.source.clone());
            call.outputs.extend(output.map(str::to_owned));
            graph.add_op(call).map(|results| results[0])
        };
        let (mut operands, spec) = (operands.to_vec(), graph.tensor(operands[0].id).spec.clone());
        if spec.shape != self.seen_as {
            operands[0] = add(graph, &ops::RESHAPE, &operands[..1], json!({ "shape": self.seen_as }), None, None)?;
        }
        for (role, value) in [("one", 1.0), ("zero", 0.0)].into_iter().filter(|_| self.affine.is_none()) {
            let (name, spec) = (graph.unique_name(self.call.scope.as_deref(), role), Spec::new(spec.dtype, [1]));
            let value = HostTensor::from_f64(spec.clone(), &[value])?;
            operands.push(graph.add_tensor(&name, TensorKind::Constant, spec, Some(value))?);
        }
        let (attributes, is_last) = (self.call.attributes.clone().into(), self.seen_as == self.shape);
        let result =
            add(graph, self.call.schema, &operands, attributes, self.call.name.clone(), is_last.then_some(name))?;
        if is_last {
            return Ok(result);
        }
        add(graph, &ops::RESHAPE, &[result], json!({ "shape": self.shape }), None, Some(name))
    }
}

struct Matcher<'a> {
    graph: &'a Graph,
    outputs: HashSet<TensorId>,
    is_wanted: &'a dyn Fn(TensorId) -> bool,
    value_of: &'a mut dyn FnMut(TensorId) -> Option<HostTensor>,
}

fn call_in_place_of(node: &Node, schema: &'static OpSchema, attributes: Value) -> OpCall {
    OpCall { scope: node.scope.clone(), source: node.source.clone(), ..OpCall::new(schema, &[], attributes) }
}

impl<'a> Matcher<'a> {
    fn shape(&self, id: TensorId) -> &'a [u64] {
        &self.graph.tensor(id).spec.shape
    }

    /// Whether a tensor can go once this many ops no longer read it.
    fn is_private(&self, id: TensorId, readers: usize) -> bool {
        self.graph.tensor(id).consumers.len() == readers && !self.outputs.contains(&id) && !(self.is_wanted)(id)
    }

    fn producer(&self, id: TensorId, schema: &OpSchema) -> Option<&'a Node> {
        self.graph.tensor(id).producer.map(|op| self.graph.node(op)).filter(|node| node.is(schema))
    }

    /// The op of this kind that makes a tensor for one reader alone.
    fn maker(&self, id: TensorId, schema: &OpSchema) -> Option<&'a Node> {
        self.producer(id, schema).filter(|_| self.is_private(id, 1))
    }

    /// The op of this kind that alone reads a tensor.
    fn reader(&self, id: TensorId, schema: &OpSchema) -> Option<&'a Node> {
        let first = self.graph.tensor(id).consumers.first().filter(|_| self.is_private(id, 1))?;
        Some(self.graph.node(*first)).filter(|node| node.is(schema))
    }

    fn is_filled_with(&mut self, id: TensorId, value: f64) -> bool {
        (self.value_of)(id).is_some_and(|tensor| tensor.values().all(|element| element == value))
    }

    /// The operand of a mean that keeps its axes, and the first of them, if they are the last axes.
    fn trailing_mean(&self, mean: &Node) -> Option<(TensorId, usize)> {
        let (t, rank) = (mean.inputs[0], self.shape(mean.inputs[0]).len());
        let axes: Vec<i64> =
            mean.attributes.get("axis")?.as_array()?.iter().map(Value::as_i64).collect::<Option<_>>()?;
        let first = resolve_axes("axis", &axes, rank).ok()?.into_iter().min()?;
        (first + axes.len() == rank && self.shape(mean.outputs[0]).len() == rank).then_some((t, first))
    }

    /// `result × weight + bias`, where both have this shape once broadcasting's leading ones are added.
    fn affine(&self, result: TensorId, shape: &[u64]) -> Option<(TensorId, [TensorId; 2])> {
        let mut last = result;
        let mut operand = |schema| {
            let node = self.reader(last, schema)?;
            let other = *node.inputs.present().find(|&&operand| operand != last)?;
            let (found, spec) = (self.shape(other), &self.graph.tensor(other).spec);
            let fits = shape.ends_with(found) && elements(found) == elements(shape);
            last = node.outputs[0];
            // Exporters give a weight its trailing ones by a reshape, which the op has no need of.
            let plain = self.maker(other, &ops::RESHAPE).map_or(other, |reshape| reshape.inputs[0]);
            (fits && spec.dtype == self.graph.tensor(result).spec.dtype).then_some(plain)
        };
        let operands = [operand(&ops::MUL)?, operand(&ops::ADD)?];
        Some((last, operands))
    }

    /// `(t − mean) / √(mean((t − mean)²) + eps)`, found from its division.
    fn layer_norm(&mut self, division: &Node) -> Option<(TensorId, Norm)> {
        let root = self.maker(*division.inputs.get(1).filter(|_| division.is(&ops::DIV))?, &ops::SQRT)?;
        let sum = self.maker(root.inputs[0], &ops::ADD)?;
        let with_eps = |side: usize| Some((self.maker(sum.inputs[side], &ops::MEAN)?, sum.inputs[1 - side]));
        let (variance, eps) = with_eps(0).or_else(|| with_eps(1))?;
        let (squares, axis) = self.trailing_mean(variance)?;
        let squared = match self.maker(squares, &ops::POW) {
            Some(power) => self.is_filled_with(power.inputs[1], 2.0).then_some(power.inputs[0])?,
            None => self.maker(squares, &ops::MUL).filter(|product| product.inputs[0] == product.inputs[1])?.inputs[0],
        };
        // Handwritten norms often take the mean off twice.
        let (centred, count) = ([division.inputs[0], squared], if squared == division.inputs[0] { 1 } else { 2 });
        let [first, second] = centred.map(|id| self.producer(id, &ops::SUB).filter(|_| self.is_private(id, 3 - count)));
        let [[t, mean], again] = [first?, second?].map(|difference| [difference.inputs[0], difference.inputs[1]]);
        let is_centred = again == [t, mean] && self.trailing_mean(self.producer(mean, &ops::MEAN)?)? == (t, axis);
        let (result, spec) = (division.outputs[0], &self.graph.tensor(t).spec);
        let is_plain = spec.dtype.is_float() && spec.elements() > 0 && self.graph.tensor(result).spec == *spec;
        if !(is_centred && is_plain && self.is_private(mean, count) && self.shape(squares) == spec.shape) {
            return None;
        }
        let eps = (self.value_of)(eps).filter(|eps| eps.spec().elements() == 1)?.value(0);
        let (outer, inner) = spec.shape.split_at(axis);
        let affine = self.affine(result, &[&vec![1; axis], inner].concat());
        let (rows, columns) = (elements(outer), elements(inner));
        let norm = Norm {
            t,
            affine: affine.map(|(_, operands)| operands),
            seen_as: if affine.is_some() { vec![rows, columns] } else { vec![rows, 1, columns] },
            shape: spec.shape.clone(),
            call: call_in_place_of(division, &ops::LAYER_NORM, json!({ "eps": eps })),
        };
        (eps.is_finite() && eps >= 0.0).then_some((affine.map_or(result, |(last, _)| last), norm))
    }

    /// A group norm that neither scales nor shifts, between reshapes, and then a weight and a bias.
    fn group_norm(&mut self, node: &Node) -> Option<(TensorId, Norm)> {
        let groups = node.attributes.get("num_groups").filter(|_| node.is(&ops::GROUP_NORM))?.as_u64()?;
        let result = self.reader(node.outputs[0], &ops::RESHAPE).map_or(node.outputs[0], |reshape| reshape.outputs[0]);
        let shape = self.shape(result);
        let is_grouped =
            shape.len() >= 2 && shape[0] == self.shape(node.inputs[0])[0] && shape[1].is_multiple_of(groups);
        if !is_grouped || !node.outputs[1..].iter().all(|&statistic| self.is_private(statistic, 0)) {
            return None;
        }
        let per_channel: Vec<u64> = (0..shape.len()).map(|axis| if axis == 1 { shape[1] } else { 1 }).collect();
        let (last, affine) = self.affine(result, &per_channel)?;
        let mut call = call_in_place_of(node, &ops::GROUP_NORM, node.attributes.clone().into());
        call.name = Some(node.name.clone());
        let t = self.maker(node.inputs[0], &ops::RESHAPE).map_or(node.inputs[0], |reshape| reshape.inputs[0]);
        let norm = Norm { t, affine: Some(affine), seen_as: shape.to_vec(), shape: shape.to_vec(), call };
        (self.is_filled_with(node.inputs[1], 1.0) && self.is_filled_with(node.inputs[2], 0.0)).then_some((last, norm))
    }
}
