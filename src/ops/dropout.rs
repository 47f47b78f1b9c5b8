//! Dropout. Its mask follows from the seed and each element's index, so the gradient draws it again.

use std::rc::Rc;

use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, Backward, Op, OpCall, OpSchema, OperandSchema, Operands, OutputSchema, Preference,
};
use crate::lower::Lowering;
use crate::ops::random::{check_seed, seed_words};
use crate::ops::{DIFFERENTIABLE, checks};
use crate::tensor::{DType, Spec};
use crate::tile::{ComputeSet, View};
use crate::vertex::{Distribution, Expr, Formula, Random};

/// Uniform draws are whole multiples of one over this.
const DRAWS: f64 = (1 << 24) as f64;

pub static DROPOUT: OpSchema = OpSchema {
    name: "dropout",
    summary: "Sets elements to zero at random, and scales up the others.",
    category: "Random",
    operands: &[
        OperandSchema::required("t", "A float tensor."),
        OperandSchema::required("seed_tensor", "The seed, uint32[2]. Equal seeds give equal masks."),
        OperandSchema::optional("p", "One float, in the place of the attribute. It gets no gradient."),
    ],
    attributes: &[AttributeSchema::float("p", 0.5, "The probability that an element is dropped.")],
    outputs: &[
        OutputSchema::new("dropout_out", "t / (1 − p) where the mask holds, and 0 elsewhere."),
        OutputSchema::new("dropout_mask", "True where random_uniform with this seed and shape gives at least p."),
    ],
    build: |attributes| {
        let p = attributes.float("p")?;
        ensure!((0.0..=1.0).contains(&p), InvalidAttribute, "p must be from 0 to 1, found {p}");
        Ok(Rc::new(Dropout(p)))
    },
    ..DIFFERENTIABLE
};

struct Dropout(f64);

impl Op for Dropout {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::float("t", &inputs[0])?;
        check_seed("seed_tensor", &inputs[1])?;
        checks::given_once("p", inputs, 2, self.0, 0.5)?;
        if let Some(p) = inputs.get(2) {
            checks::float("p", p)?;
            checks::one_element("p", p)?;
        }
        Ok(vec![inputs[0].clone(), Spec::new(DType::Bool, inputs[0].shape.clone())])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, operand: usize) -> Result<Preference> {
        Ok(if operand == 0 { Preference::Elementwise } else { Preference::Indifferent })
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (t, dtype) = (&inputs[0], inputs[0].dtype());
        let mut views = seed_words(lowering, &inputs[1])?.to_vec();
        views.push(t.clone());
        views.extend(inputs.get(2).map(|p| lowering.reshape(p, &[])).transpose()?);
        let (threshold, share_kept) = match inputs.get(2) {
            Some(_) => (Expr::input(3), Expr::from(1.0) - Expr::input(3)),
            // The next draw up is exact in every type of arithmetic, so all of them drop the same elements.
            None => (((self.0 * DRAWS).ceil() / DRAWS).into(), (1.0 - self.0).into()),
        };
        let is_dropped = Expr::supplied().less(threshold);
        let results = [is_dropped.select(0.0, Expr::input(2) / share_kept), is_dropped.equal(0.0)];
        let vertex = Random { distribution: Distribution::Uniform, formula: Formula::new(dtype, &results) };
        let placement = lowering.result_like(t)?;
        let outputs = [("dropout", dtype), ("mask", DType::Bool)]
            .map(|(name, dtype)| lowering.builder.variable(name, dtype, &placement));
        lowering.builder.compute(ComputeSet::new("dropout", vertex, placement, &views), &outputs)?;
        Ok(outputs.into())
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let call = OpCall::new(&DROPOUT, &[backward.dy(), backward.input(1)], backward.attributes());
        backward.give(0, |backward| backward.add(call.with("p", backward.optional_input(2))))
    }
}
