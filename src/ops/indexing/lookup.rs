//! The two ops that all lookups by index are made of, each the other's gradient, and flat indices for them.

use std::rc::Rc;

use serde_json::json;

use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema,
    Preference,
};
use crate::lower::Lowering;
use crate::ops::composite::composite;
use crate::ops::composite::fold_gradient;
use crate::ops::slice::SLICE_GRAD;
use crate::ops::{DIFFERENTIABLE, GRADIENT, checks};
use crate::tensor::shape::resized;
use crate::tensor::shape::resolve_axis;
use crate::tensor::{DType, Spec};
use crate::tile::View;
use crate::vertex::{Expr, Fold, Map};

pub(super) const LOOKUP: OpSchema = OpSchema { category: "Indexing", ..DIFFERENTIABLE };
pub(super) const TABLE: OperandSchema = OperandSchema::required("t", "A tensor of any type.");
pub(super) const AXIS: AttributeSchema = AttributeSchema::int("axis", 0, "The axis of t that the indices refer to.");

pub static GATHER_ELEMENTS: OpSchema = OpSchema {
    name: "gather_elements",
    summary: "Takes one element along an axis for each index, like take_along_axis.",
    operands: &[
        TABLE,
        OperandSchema::required(
            "indices",
            "Integers, of t's rank and no larger on the other axes. Negative ones count from the end.",
        ),
    ],
    attributes: &[AXIS],
    outputs: &[OutputSchema::new("gather_elements_out", "In the shape of indices. An index out of range gives 0.")],
    build: |attributes| Ok(Rc::new(GatherElements(attributes.int("axis")?))),
    ..LOOKUP
};

const VALUES: OperandSchema = OperandSchema::required("values", "A tensor of any type.");
const INDICES: OperandSchema = OperandSchema::required("indices", "Integers, in the shape of values.");
const FOLDING: &[AttributeSchema] = &[
    AttributeSchema::required("axis", AttributeType::Int, "The axis that the indices refer to."),
    AttributeSchema::required("size", AttributeType::Int, "The result's size along it."),
    AttributeSchema::choice("reduction", &["add", "mul", "max", "min"], "How values that meet are combined."),
];

pub static SCATTER_FOLD: OpSchema = OpSchema {
    name: "scatter_fold",
    summary: "Combines the values that have the same index.",
    operands: &[VALUES, INDICES],
    attributes: FOLDING,
    outputs: &[OutputSchema::new("scatter_fold_out", "Where no index points, the reduction of no elements.")],
    differentiable: true,
    build: |attributes| Ok(Rc::new(ScatterFold::new(attributes)?)),
    ..GRADIENT
};

pub static SCATTER_FOLD_GRAD: OpSchema = OpSchema {
    name: "scatter_fold_grad",
    summary: "The gradient of the values of a scatter's product or extreme.",
    operands: &[VALUES, INDICES, OperandSchema::required("dy", "The gradient of the result.")],
    attributes: FOLDING,
    outputs: &[OutputSchema::new("scatter_fold_grad_out", "In the shape of values.")],
    build: |attributes| {
        let ScatterFold { axis, size, fold } = ScatterFold::new(attributes)?;
        composite(move |sketch| {
            let [values, indices, dy] = [0, 1, 2].map(|position| sketch.input(position));
            let dy = sketch.op(&GATHER_ELEMENTS, &[dy, indices], json!({ "axis": axis }))?;
            let gradient = fold_gradient(sketch, fold, values, dy, &|sketch, terms, fold| {
                let attributes = json!({ "axis": axis, "size": size, "reduction": FOLDING[2].choices[fold as usize] });
                let totals = sketch.op(&SCATTER_FOLD, &[terms, indices], attributes)?;
                sketch.op(&GATHER_ELEMENTS, &[totals, indices], json!({ "axis": axis }))
            })?;
            Ok(vec![gradient])
        })
    },
    ..GRADIENT
};

pub static FLAT_INDEX: OpSchema = OpSchema {
    name: "flat_index",
    summary: "Turns coordinates into row-major positions.",
    operands: &[OperandSchema::required("indices", "Integers, with coordinates along the last axis.")],
    attributes: &[AttributeSchema::required("shape", AttributeType::Ints, "The sizes that the coordinates refer to.")],
    outputs: &[OutputSchema::new("flat_index_out", "As int64. For coordinates out of range, the number of elements.")],
    build: |attributes| Ok(Rc::new(FlatIndex(attributes.shape("shape")?))),
    ..GRADIENT
};

/// Resolves the axis, and checks that `indices` can run along it in `t`.
pub(super) fn check_along(t: &Spec, indices: &Spec, axis: i64) -> Result<usize> {
    checks::integers("indices", indices)?;
    let axis = resolve_axis("axis", axis, t.rank())?;
    let fits = |other: usize| other == axis || indices.shape[other] <= t.shape[other];
    ensure!(
        indices.rank() == t.rank() && (0..t.rank()).all(fits),
        ShapeMismatch,
        "indices must have the rank of t, {:?}, and be no larger on any axis but {axis}, found {:?}",
        t.shape,
        indices.shape
    );
    Ok(axis)
}

struct GatherElements(i64);

impl Op for GatherElements {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        check_along(&inputs[0], &inputs[1], self.0)?;
        Ok(vec![Spec::new(inputs[0].dtype, inputs[1].shape.clone())])
    }

    fn preference(&self, lowering: &mut Lowering, inputs: &Operands<Spec>, operand: usize) -> Result<Preference> {
        let axis = resolve_axis("axis", self.0, inputs[0].rank())?;
        let placement =
            if operand == 0 { lowering.table_placement(&inputs[0], axis, inputs[1].shape[axis])? } else { None };
        Ok(placement.map_or(Preference::Indifferent, Preference::Placed))
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (shape, axis) = (inputs[1].shape(), resolve_axis("axis", self.0, inputs[0].shape().len())?);
        let lanes = (0..shape.len()).filter(|&other| other != axis);
        let table = lanes.fold(inputs[0].clone(), |table, other| table.slice(other, 0, shape[other]));
        Ok(vec![lowering.gather(&table, &inputs[1], axis)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        backward.give(0, |backward| {
            let shape = backward.spec(backward.input(0)).shape;
            let size = shape[resolve_axis("axis", self.0, shape.len())?];
            let sums = backward.op(
                &SCATTER_FOLD,
                &[backward.dy(), backward.input(1)],
                json!({ "axis": self.0, "size": size }),
            )?;
            let read = backward.spec(sums).shape;
            if read == shape {
                Ok(sums)
            } else {
                backward.op(&SLICE_GRAD, &[sums], json!({ "stop": read, "shape": shape }))
            }
        })
    }
}

struct ScatterFold {
    axis: i64,
    size: u64,
    fold: Fold,
}

impl ScatterFold {
    fn new(attributes: &Attributes<'_>) -> Result<Self> {
        let fold = match attributes.choice("reduction")? {
            "add" => Fold::Sum,
            "mul" => Fold::Product,
            "max" => Fold::Max,
            _ => Fold::Min,
        };
        let size = attributes.int("size")?;
        ensure!(size >= 0, InvalidAttribute, "size must be at least 0, found {size}");
        Ok(Self { axis: attributes.int("axis")?, size: size as u64, fold })
    }
}

impl Op for ScatterFold {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let (values, indices) = (&inputs[0], &inputs[1]);
        checks::same_shape(("indices", indices), ("values", values))?;
        Ok(vec![Spec::new(values.dtype, resized(&values.shape, check_along(values, indices, self.axis)?, self.size))])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let axis = resolve_axis("axis", self.axis, inputs[0].shape().len())?;
        Ok(vec![lowering.scatter(&inputs[0], &inputs[1], axis, self.size, self.fold)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let (values, indices, dy) = (backward.input(0), backward.input(1), backward.dy());
        backward.give(0, |backward| match self.fold {
            Fold::Sum => backward.op(&GATHER_ELEMENTS, &[dy, indices], json!({ "axis": self.axis })),
            _ => backward.op(&SCATTER_FOLD_GRAD, &[values, indices, dy], backward.attributes()),
        })
    }
}

struct FlatIndex(Vec<u64>);

impl Op for FlatIndex {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let (indices, count) = (&inputs[0], self.0.len() as u64);
        checks::integers("indices", indices)?;
        Spec::new(DType::Int64, self.0.clone()).check_limits()?;
        ensure!(
            indices.shape.last() == Some(&count),
            ShapeMismatch,
            "indices must end in an axis of {count}, found {indices}"
        );
        Ok(vec![Spec::new(DType::Int64, resized(&indices.shape, indices.rank() - 1, 1))])
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (indices, last) = (&inputs[0], inputs[0].shape().len() - 1);
        let coordinates: Vec<View> = (0..self.0.len() as u64).map(|axis| indices.slice(last, axis, axis + 1)).collect();
        let (mut flat, mut inside, mut count) = (Expr::from(0.0), Expr::from(1.0), 1.0);
        for (axis, &size) in self.0.iter().enumerate().rev() {
            let (given, wrap) =
                (Expr::input(axis), if indices.dtype().is_signed_integer() { size as f64 } else { 0.0 });
            let at = given.less(0.0) * wrap + given;
            inside = inside * at.less(size as f64) * Expr::from(-1.0).less(&at);
            (flat, count) = (flat + at * count, count * size as f64);
        }
        let placement = lowering.result_placement(DType::Int64, &resized(indices.shape(), last, 1));
        let map = Map::new("flat index", DType::Int64, &[inside.select(flat, count)]);
        Ok(vec![lowering.map(map, &coordinates, DType::Int64, &placement)?])
    }
}
