//! The matrix product, with NumPy's rules for vectors and batches.

use std::rc::Rc;

use serde_json::json;

use super::scaled_sum::Share;
use super::views::reshaped;
use super::{DIFFERENTIABLE, TRANSPOSE, checks, tuning};
use crate::error::{Result, ensure};
use crate::graph::{Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema, Preference};
use crate::lower::{Lowering, Product, Tuning};
use crate::tensor::Spec;
use crate::tensor::shape::elements;
use crate::tile::View;

pub static MATMUL: OpSchema = OpSchema {
    name: "matmul",
    is_planned: true,
    summary: "Multiplies matrices, as in a linear layer, split over the tiles by a planner.",
    category: "Arithmetic",
    operands: &[
        OperandSchema::required("lhs", "[batch…, rows, inner], or a vector [inner]."),
        OperandSchema::required(
            "rhs",
            "[batch…, inner, columns], or a vector [inner], of the same type. The batch axes broadcast.",
        ),
    ],
    attributes: &[tuning::PROPORTION, tuning::PARTIALS],
    outputs: &[OutputSchema::new("matmul_out", "[batch…, rows, columns], without the axis that a vector lacks.")],
    build: |attributes| Ok(Rc::new(MatMul(tuning::read(attributes)?))),
    ..DIFFERENTIABLE
};

struct MatMul(Tuning);

struct Shapes {
    product: Product,
    /// The operands as (batches of) matrices.
    operands: [Vec<u64>; 2],
    result: Vec<u64>,
}

impl Shapes {
    fn new(lhs: &Spec, rhs: &Spec) -> Result<Self> {
        let split = |shape: &[u64], as_matrix: fn(u64) -> [u64; 2]| match shape {
            [batch @ .., rows, columns] => (batch.to_vec(), [*rows, *columns]),
            _ => (Vec::new(), as_matrix(elements(shape))),
        };
        ensure!(
            lhs.rank() > 0 && rhs.rank() > 0,
            ShapeMismatch,
            "both operands need at least one axis, found {:?} and {:?}",
            lhs.shape,
            rhs.shape
        );
        let (lhs_batch, [rows, inner]) = split(&lhs.shape, |length| [1, length]);
        let (rhs_batch, [depth, columns]) = split(&rhs.shape, |length| [length, 1]);
        ensure!(
            inner == depth,
            ShapeMismatch,
            "the inner sizes must be equal, found {inner} in lhs {:?} and {depth} in rhs {:?}",
            lhs.shape,
            rhs.shape
        );
        let batch = checks::broadcast("the batch axes", &lhs_batch, &rhs_batch)?;
        let result = batch
            .iter()
            .copied()
            .chain((lhs.rank() > 1).then_some(rows))
            .chain((rhs.rank() > 1).then_some(columns))
            .collect();
        let operands = [[lhs_batch, vec![rows, inner]].concat(), [rhs_batch, vec![inner, columns]].concat()];
        Ok(Self {
            product: Product { dtype: lhs.dtype, batch, rows, field: Vec::new(), inner, columns },
            operands,
            result,
        })
    }

    /// With one right matrix for the whole batch, the batch is only more rows.
    fn folded(self) -> Self {
        let Product { ref batch, rows, inner, columns, .. } = self.product;
        if elements(&self.operands[1][..self.operands[1].len() - 2]) != 1 {
            return self;
        }
        let rows = elements(batch) * rows;
        let product = Product { batch: Vec::new(), rows, ..self.product };
        Self { product, operands: [vec![rows, inner], vec![inner, columns]], result: self.result }
    }
}

impl Op for MatMul {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::numeric("lhs", &inputs[0])?;
        checks::same_type(("lhs", &inputs[0]), ("rhs", &inputs[1]))?;
        Ok(vec![Spec::new(inputs[0].dtype, Shapes::new(&inputs[0], &inputs[1])?.result)])
    }

    fn tuning(&self) -> Tuning {
        self.0
    }

    fn preference(&self, lowering: &mut Lowering, inputs: &Operands<Spec>, operand: usize) -> Result<Preference> {
        let wanted = lowering.matmul_operand(&Shapes::new(&inputs[0], &inputs[1])?.folded().product, operand)?;
        let unbroadcast = wanted.filter(|wanted| wanted.layout.elements() == inputs[operand].elements());
        Ok(unbroadcast
            .and_then(|wanted| wanted.reshape(&inputs[operand].shape))
            .map_or(Preference::Indifferent, Preference::Placed))
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let Shapes { product, operands, result } = Shapes::new(&inputs[0].spec(), &inputs[1].spec())?.folded();
        let (lhs, rhs) = (lowering.reshape(&inputs[0], &operands[0])?, lowering.reshape(&inputs[1], &operands[1])?);
        let product = lowering.matmul(&product, &lhs, &rhs)?;
        Ok(vec![lowering.reshape(&product, &result)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let specs = [0, 1].map(|operand| backward.spec(backward.input(operand)));
        let Shapes { product, operands, .. } = Shapes::new(&specs[0], &specs[1])?.folded();
        let dy = reshaped(backward, backward.dy(), &[&product.batch[..], &[product.rows, product.columns]].concat())?;
        for (operand, other) in [(0, 1), (1, 0)] {
            backward.give(operand, |backward| {
                let mut permutation: Vec<usize> = (0..operands[other].len()).collect();
                permutation.swap(operands[other].len() - 2, operands[other].len() - 1);
                let matrices = reshaped(backward, backward.input(other), &operands[other])?;
                let transposed = backward.op(&TRANSPOSE, &[matrices], json!({ "permutation": permutation }))?;
                let factors = if operand == 0 { [dy, transposed] } else { [transposed, dy] };
                let by_batch = backward.op(&MATMUL, &factors, backward.attributes())?;
                let summed =
                    Share::of(by_batch).summed_to(backward, &Spec::new(product.dtype, operands[operand].clone()))?;
                reshaped(backward, summed, &specs[operand].shape)
            })?;
        }
        Ok(())
    }
}
