//! Sums of products in Einstein notation, as views, sums and matrix products.

use std::rc::Rc;

use serde_json::json;

use super::LAYER;
use super::equation::{Equation, Label, spell};
use crate::error::{Result, ensure};
use crate::graph::{AttributeSchema, AttributeType, Attributes, Handle, Op, OpSchema, OperandSchema, OutputSchema};
use crate::ops::composite::{Sketch, composite};
use crate::ops::{MATMUL, MUL, SLICE, SUM, checks};
use crate::tensor::shape::elements;

/// Choosing the order takes time that grows fast with this.
const MOST_OPERANDS: usize = 32;

pub static EINSUM: OpSchema = OpSchema {
    name: "einsum",
    summary: "Sums products of elements, as an equation in Einstein notation says.",
    operands: &[OperandSchema::required("ts", "Tensors of numbers, of one type. Axes of size 1 broadcast.").variadic()],
    attributes: &[AttributeSchema::required(
        "equation",
        AttributeType::Text,
        "As in NumPy, such as \"...ij,...jk->...ik\". A letter twice in a term takes a diagonal.",
    )],
    outputs: &[OutputSchema::new("einsum_out", "Summed over the axes that the result lacks.")],
    build,
    ..LAYER
};

/// A tensor whose axes all have different labels.
struct Factor {
    t: Handle,
    labels: Vec<Label>,
}

struct Contraction<'a> {
    sketch: &'a mut Sketch,
    /// By label.
    sizes: [u64; 128],
    result: Vec<Label>,
    factors: Vec<Factor>,
}

fn build(attributes: &Attributes<'_>) -> Result<Rc<dyn Op>> {
    let equation = Equation::parse(&attributes.text("equation")?)?;
    composite(move |sketch| {
        let tensors: Vec<Handle> = sketch.inputs.list(0).copied().collect();
        let count = tensors.len();
        ensure!(count <= MOST_OPERANDS, TooLarge, "the op takes up to {MOST_OPERANDS} tensors, found {count}");
        let specs: Vec<_> = tensors.iter().map(|&t| sketch.spec(t)).collect();
        let (labels, result) = equation.labels(&specs.iter().map(|spec| spec.rank()).collect::<Vec<_>>())?;
        let mut sizes = [1; 128];
        for (position, (spec, labels)) in specs.iter().zip(&labels).enumerate() {
            checks::numeric("ts", spec)?;
            checks::same_type(("tensor 0", &specs[0]), (&format!("tensor {position}"), spec))?;
            for (&label, &size) in labels.iter().zip(&spec.shape) {
                let known = &mut sizes[usize::from(label)];
                let agrees = size == *known || size == 1 || *known == 1;
                ensure!(
                    agrees,
                    ShapeMismatch,
                    "axis {} has size {known}, but {size} in tensor {position}",
                    spell(label)
                );
                *known = if size == 1 { *known } else { size };
            }
        }
        let mut contraction = Contraction { sketch, sizes, result, factors: Vec::new() };
        tensors.into_iter().zip(labels).try_for_each(|(t, labels)| contraction.add(t, labels))?;
        Ok(vec![contraction.finish()?])
    })
}

impl Contraction<'_> {
    fn shape(&self, labels: &[Label]) -> Vec<u64> {
        labels.iter().map(|&label| self.sizes[usize::from(label)]).collect()
    }

    /// Takes an operand without its axes of size 1, and along its diagonals.
    fn add(&mut self, t: Handle, labels: Vec<Label>) -> Result<()> {
        let axes = labels.into_iter().zip(self.sketch.spec(t).shape).filter(|&(_, size)| size != 1);
        let (mut labels, shape): (Vec<Label>, Vec<u64>) = axes.unzip();
        let mut t = self.sketch.reshape(t, &shape)?;
        while let Some(second) = (0..labels.len()).find(|&axis| labels[..axis].contains(&labels[axis])) {
            let label = labels[second];
            let is_pair = |axis: &usize| *axis <= second && labels[*axis] == label;
            let (pair, mut order): (Vec<usize>, Vec<usize>) = (0..labels.len()).partition(is_pair);
            labels = order.iter().map(|&axis| labels[axis]).collect();
            order.extend(pair);
            t = self.sketch.transpose(t, &order)?;
            let size = self.sizes[usize::from(label)];
            t = self.sketch.reshape(t, &[self.shape(&labels), vec![size * size]].concat())?;
            t = self.sketch.op(&SLICE, &[t], json!({ "axis": -1, "step": size + 1 }))?;
            labels.push(label);
        }
        self.factors.push(Factor { t, labels });
        Ok(())
    }

    /// Whether the result, or a factor other than those at these positions, has the label.
    fn is_needed(&self, label: Label, apart_from: &[usize]) -> bool {
        let mut others = self.factors.iter().enumerate().filter(|(position, _)| !apart_from.contains(position));
        self.result.contains(&label) || others.any(|(_, factor)| factor.labels.contains(&label))
    }

    /// A factor with its labels in this order, and each group of them as one axis.
    fn arranged(&mut self, factor: &Factor, groups: &[&[Label]]) -> Result<Handle> {
        let axis_of = |label: &Label| factor.labels.iter().position(|own| own == label);
        let t = self.sketch.transpose(factor.t, &groups.concat().iter().filter_map(axis_of).collect::<Vec<_>>())?;
        let shape: Vec<u64> = groups.iter().map(|group| elements(&self.shape(group))).collect();
        self.sketch.reshape(t, &shape)
    }

    /// Multiplies the two factors that give the smallest product.
    fn contract(&mut self) -> Result<()> {
        let pairs = (0..self.factors.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        let size = |pair: &[usize; 2]| {
            let is_kept = |label: &Label| {
                pair.iter().any(|&position| self.factors[position].labels.contains(label))
                    && self.is_needed(*label, pair)
            };
            elements(&self.shape(&(0..128).filter(is_kept).collect::<Vec<_>>()))
        };
        let [first, second] = pairs.min_by_key(size).unwrap_or([0, 1]);
        let (rhs, lhs) = (self.factors.remove(second), self.factors.remove(first));
        let (shared, rows): (Vec<Label>, Vec<Label>) = lhs.labels.iter().partition(|label| rhs.labels.contains(label));
        let (batch, inner): (Vec<Label>, Vec<Label>) = shared.iter().partition(|&&label| self.is_needed(label, &[]));
        let columns: Vec<Label> = rhs.labels.iter().copied().filter(|label| !shared.contains(label)).collect();
        // The batch axes stay apart, since views can seldom merge them.
        let mut groups: Vec<&[Label]> = batch.chunks(1).collect();
        let lhs = self.arranged(&lhs, &[&groups[..], &[&rows, &inner]].concat())?;
        groups.extend([&inner[..], &columns]);
        let rhs = self.arranged(&rhs, &groups)?;
        let product = self.sketch.step(if inner.is_empty() { &MUL } else { &MATMUL }, &[lhs, rhs])?;
        let labels = [batch, rows, columns].concat();
        let t = self.sketch.reshape(product, &self.shape(&labels))?;
        self.factors.insert(first, Factor { t, labels });
        Ok(())
    }

    fn finish(mut self) -> Result<Handle> {
        for position in 0..self.factors.len() {
            let Factor { t, labels } = &self.factors[position];
            let (kept, summed): (Vec<usize>, Vec<usize>) =
                (0..labels.len()).partition(|&axis| self.is_needed(labels[axis], &[position]));
            if !summed.is_empty() {
                let labels = kept.iter().map(|&axis| labels[axis]).collect();
                self.factors[position] = Factor { t: self.sketch.op(&SUM, &[*t], json!({ "axis": summed }))?, labels };
            }
        }
        while self.factors.len() > 1 {
            self.contract()?;
        }
        let (last, result) = (self.factors.remove(0), self.result.clone());
        self.arranged(&last, &result.chunks(1).collect::<Vec<_>>())
    }
}
