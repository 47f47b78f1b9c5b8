//! aX + bY, as a new tensor or in place on X's tiles.

use std::rc::Rc;

use super::scaled_sum::Share;
use super::views::reshaped;
use super::{DIFFERENTIABLE, checks};
use crate::error::Result;
use crate::graph::{
    AttributeSchema, Attributes, Backward, Op, OpSchema, OperandSchema, Operands, OutputSchema, Preference,
};
use crate::lower::Lowering;
use crate::tensor::{DType, HostTensor, Spec};
use crate::tile::View;
use crate::vertex::{Expr, Map, Rate};

/// PopLibs' `scaleFloatToHalfTolerance`: scales this close to a float16 are used as one.
const HALF_SCALE_TOLERANCE: f64 = 1e-6;
const SCALE_NAMES: [&str; 2] = ["a", "b"];
/// The position of operand `a`; `b` follows it.
const FIRST_SCALE: usize = 2;

const COMMON: OpSchema = OpSchema {
    category: "Arithmetic",
    operands: &[
        OperandSchema::required("X", "A tensor of numbers."),
        OperandSchema::required("Y", "A tensor of the same shape. Its type may differ."),
        OperandSchema::optional("a", "X's scale as a tensor of one element, in place of the attribute."),
        OperandSchema::optional("b", "Y's scale as a tensor of one element, in place of the attribute."),
    ],
    attributes: &[
        AttributeSchema::float(
            "a",
            1.0,
            "X's scale. For an integer X, scales are truncated and Y is cast to X's type.",
        ),
        AttributeSchema::float("b", 1.0, "Y's scale."),
    ],
    ..DIFFERENTIABLE
};

pub static SCALED_ADD: OpSchema = OpSchema {
    name: "scaled_add",
    summary: "Computes aX + bY.",
    outputs: &[OutputSchema::new("scaled_add_out", "aX + bY, in X's type.")],
    build: |attributes| ScaledAdd::build(attributes, false),
    ..COMMON
};

pub static SCALED_ADD_IN_PLACE: OpSchema = OpSchema {
    name: "scaled_add_",
    summary: "Overwrites X with aX + bY, on X's tiles.",
    outputs: &[OutputSchema::new("scaled_add__X", "An alias of X, named after it, that holds the new value.")],
    in_place: true,
    build: |attributes| ScaledAdd::build(attributes, true),
    ..COMMON
};

struct ScaledAdd {
    scales: [f64; 2],
    in_place: bool,
}

impl ScaledAdd {
    fn build(attributes: &Attributes<'_>, in_place: bool) -> Result<Rc<dyn Op>> {
        Ok(Rc::new(Self { scales: [attributes.any_float("a")?, attributes.any_float("b")?], in_place }))
    }

    /// The tensor that holds a scale, if any does. Upstream keeps even constants on tile 0.
    fn scale_tensor(&self, lowering: &mut Lowering, inputs: &Operands<View>, which: usize) -> Result<Option<View>> {
        let (value, dtype) = (self.scales[which], inputs[0].dtype());
        Ok(match inputs.get(FIRST_SCALE + which) {
            Some(scale) => Some(lowering.reshape(scale, &[])?),
            None if lowering.is_popart() && dtype.is_float() && value != 1.0 => {
                let data = HostTensor::from_f64(Spec::new(dtype.arithmetic(), []), &[value])?;
                Some(lowering.on_first_tile(SCALE_NAMES[which], data))
            }
            None => None,
        })
    }
}

fn rate(x: DType, y: DType) -> Rate {
    let per_vector = match (x, y) {
        (DType::Float32, DType::Float16) => 4.0,
        (DType::Float16, DType::Float32) => 5.0,
        _ => 3.0,
    };
    Rate { setup: 20, per_box: 29, per_element: per_vector / Rate::vector_width(x) }
}

impl Op for ScaledAdd {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        checks::numeric("X", &inputs[0])?;
        checks::numeric("Y", &inputs[1])?;
        checks::same_shape(("X", &inputs[0]), ("Y", &inputs[1]))?;
        for (which, name) in SCALE_NAMES.into_iter().enumerate() {
            checks::given_once(name, inputs, FIRST_SCALE + which, self.scales[which], 1.0)?;
            if let Some(scale) = inputs.get(FIRST_SCALE + which) {
                checks::numeric(name, scale)?;
                checks::one_element(name, scale)?;
            }
        }
        Ok(vec![inputs[0].clone()])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn is_elementwise(&self) -> bool {
        true
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (mut x, mut y, dtype) = (inputs[0].clone(), inputs[1].clone(), inputs[0].dtype());
        let result = if self.in_place {
            x.clone()
        } else {
            let placement = lowering.result_like(&x)?;
            lowering.builder.variable("scaled_add", dtype, &placement)
        };
        if lowering.is_popart() {
            if !self.in_place {
                lowering.builder.copy("copy X", &x, &result)?;
                x = result.clone();
            }
            let has_tensor_b_alone = inputs.get(FIRST_SCALE).is_none() && inputs.get(FIRST_SCALE + 1).is_some();
            let has_mixed_vertex =
                y.dtype().is_float() && (dtype == DType::Float16 || (dtype.is_float() && has_tensor_b_alone));
            if !has_mixed_vertex {
                y = lowering.cast(&y, dtype)?;
            }
        }
        if !dtype.is_float() && y.dtype().is_float() {
            y = lowering.cast(&y, dtype)?;
        }
        let snaps_scales = lowering.is_popart() && dtype == DType::Float16 && y.dtype() == dtype;
        let rate = rate(dtype, y.dtype());
        let mut views = vec![x, y];
        let mut terms = Expr::inputs::<2>();
        for (which, term) in terms.iter_mut().enumerate() {
            let Some(scale) = self.scale_tensor(lowering, inputs, which)? else {
                *term = term.scaled(self.scales[which]);
                continue;
            };
            let factor = Expr::input(views.len());
            *term = &*term * if snaps_scales { factor.snapped_to_half(HALF_SCALE_TOLERANCE) } else { factor };
            views.push(scale);
        }
        let is_wide = dtype.is_float() && views.iter().any(|view| view.dtype() == DType::Float64);
        let arithmetic = if is_wide { DType::Float64 } else { dtype };
        let map = Map::new("scaled_add", arithmetic, &[&terms[0] + &terms[1]]).at_rate(rate);
        lowering.map_into(map, &views, std::slice::from_ref(&result))?;
        Ok(vec![result])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let dy = Share::of(backward.dy());
        for which in 0..2 {
            backward.give(which, |backward| {
                let share = match backward.optional_input(FIRST_SCALE + which) {
                    Some(scale) => dy.times(reshaped(backward, scale, &[])?),
                    None => dy.scaled(self.scales[which]),
                };
                share.summed_to(backward, &backward.spec(backward.input(which)))
            })?;
            dy.times(backward.input(which)).give(backward, FIRST_SCALE + which)?;
        }
        Ok(())
    }
}
