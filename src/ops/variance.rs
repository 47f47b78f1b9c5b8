//! PopLibs' conversions between a variance and an inverse standard deviation.

use std::rc::Rc;

use serde_json::json;

use super::scaled_sum::Share;
use super::{DIFFERENTIABLE, GRADIENT, checks};
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Backward, Fallback, Op, OpCall, OpSchema, OperandSchema, Operands,
    OutputSchema, Preference,
};
use crate::lower::Lowering;
use crate::tensor::{DType, HostTensor, Spec};
use crate::tile::View;
use crate::vertex::{Expr, Map, Rate};

const DEFAULT_EPS: f64 = 1e-5;
const EPS: AttributeSchema = AttributeSchema::float("eps", DEFAULT_EPS, "Rounded to t's type, and held on tile 0.");
const EPS_OPERAND: OperandSchema =
    OperandSchema::optional("eps", "One element of t's type, in place of the attribute.");

pub static VARIANCE_TO_INV_STD_DEV: OpSchema = OpSchema {
    name: "variance_to_inv_std_dev",
    summary: "Converts variances to inverse standard deviations.",
    category: "Normalisation",
    operands: &[OperandSchema::required("t", "The variances."), EPS_OPERAND],
    attributes: &[
        EPS,
        AttributeSchema::with_default(
            "dtype",
            Fallback::Dtype(DType::Float16),
            "The result's type: t's, or a narrower float.",
        ),
    ],
    outputs: &[OutputSchema::new("variance_to_inv_std_dev_out", "1 / √(t + eps), mapped as t.")],
    build: |attributes| Ok(Rc::new(Conversion::new(attributes, false)?)),
    ..DIFFERENTIABLE
};

pub static INV_STD_DEV_TO_VARIANCE: OpSchema = OpSchema {
    name: "inv_std_dev_to_variance",
    summary: "Converts inverse standard deviations to variances.",
    category: "Normalisation",
    operands: &[OperandSchema::required("t", "The inverse standard deviations."), EPS_OPERAND],
    attributes: &[
        EPS,
        AttributeSchema::with_default(
            "dtype",
            Fallback::Dtype(DType::Float32),
            "The result's type: t's, or a wider float.",
        ),
    ],
    outputs: &[OutputSchema::new("inv_std_dev_to_variance_out", "1 / t² − eps, mapped as t. It may be negative.")],
    build: |attributes| Ok(Rc::new(Conversion::new(attributes, true)?)),
    ..DIFFERENTIABLE
};

pub static VARIANCE_CONVERSION_GRAD: OpSchema = OpSchema {
    name: "variance_conversion_grad",
    summary: "The gradient of either variance conversion's input.",
    operands: &[
        OperandSchema::required("t", "The forward input."),
        EPS_OPERAND,
        OperandSchema::required("dy", "The gradient of the result."),
    ],
    attributes: &[
        EPS,
        AttributeSchema::required("to_variance", AttributeType::Bool, "Whether the forward op gave a variance."),
    ],
    outputs: &[OutputSchema::new("variance_conversion_grad_out", "The gradient of t.")],
    build: |attributes| {
        Ok(Rc::new(ConversionGrad { to_variance: attributes.bool("to_variance")?, eps: attributes.float("eps")? }))
    },
    ..GRADIENT
};

struct Conversion {
    to_variance: bool,
    eps: f64,
    dtype: DType,
}

impl Conversion {
    fn new(attributes: &Attributes<'_>, to_variance: bool) -> Result<Self> {
        Ok(Self { to_variance, eps: attributes.float("eps")?, dtype: attributes.dtype("dtype")? })
    }
}

fn check_t_and_eps(inputs: &Operands<Spec>, eps: f64) -> Result<()> {
    checks::float("t", &inputs[0])?;
    checks::given_once("eps", inputs, 1, eps, DEFAULT_EPS)?;
    inputs
        .get(1)
        .map_or(Ok(()), |eps| checks::one_element("eps", eps).and(checks::same_type(("t", &inputs[0]), ("eps", eps))))
}

fn eps_view(lowering: &mut Lowering, inputs: &Operands<View>, eps: f64) -> Result<View> {
    match inputs.get(1) {
        Some(eps) => lowering.reshape(eps, &[]),
        None => Ok(lowering.on_first_tile("eps", HostTensor::from_f64(Spec::new(inputs[0].dtype(), []), &[eps])?)),
    }
}

impl Op for Conversion {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        check_t_and_eps(inputs, self.eps)?;
        let (from, to) = (inputs[0].dtype, self.dtype);
        let (direction, is_allowed) = if self.to_variance {
            ("wider", to.bytes() >= from.bytes())
        } else {
            ("narrower", to.bytes() <= from.bytes())
        };
        ensure!(
            to.is_float() && is_allowed,
            TypeMismatch,
            "dtype must be t's type, {from}, or a {direction} float, found {to}"
        );
        Ok(vec![Spec::new(to, inputs[0].shape.clone())])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn is_elementwise(&self) -> bool {
        true
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let views = [inputs[0].clone(), eps_view(lowering, inputs, self.eps)?];
        let [t, eps] = Expr::inputs();
        let map = if self.to_variance {
            let variance = Expr::from(1.0) / t.square() - eps;
            Map::new("to variance", self.dtype, &[variance]).at_rate(Rate::elementwise(5.5))
        } else {
            let dtype = inputs[0].dtype();
            let sum = if lowering.is_popart() { (t + eps).rounded_to(dtype) } else { t + eps };
            Map::new("to inv_std_dev", dtype, &[sum.inverse_sqrt()]).at_rate(Rate::elementwise(6.0))
        };
        let placement = lowering.result_like(&inputs[0])?;
        Ok(vec![lowering.map(map, &views, self.dtype, &placement)?])
    }

    fn gradient(&self, backward: &mut Backward<'_>) -> Result<()> {
        let call = OpCall::new(
            &VARIANCE_CONVERSION_GRAD,
            &[backward.input(0)],
            json!({ "eps": self.eps, "to_variance": self.to_variance }),
        );
        let call = call.with("eps", backward.optional_input(1)).with("dy", Some(backward.dy()));
        let mut dt = None;
        backward.give(0, |backward| Ok(*dt.insert(backward.add(call.clone())?)))?;
        backward.give(1, |backward| {
            let share = match dt {
                _ if self.to_variance => Share::of(backward.dy()).scaled(-1.0),
                Some(dt) => Share::of(dt),
                None => Share::of(backward.add(call)?),
            };
            share.summed_to(backward, &backward.spec(backward.input(1)))
        })
    }
}

struct ConversionGrad {
    to_variance: bool,
    eps: f64,
}

impl Op for ConversionGrad {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        check_t_and_eps(inputs, self.eps)?;
        checks::same_shape(("t", &inputs[0]), ("dy", &inputs[2]))?;
        Ok(vec![inputs[0].clone()])
    }

    fn preference(&self, _: &mut Lowering, _: &Operands<Spec>, _: usize) -> Result<Preference> {
        Ok(Preference::Elementwise)
    }

    fn is_elementwise(&self) -> bool {
        true
    }

    fn lower(&self, lowering: &mut Lowering, inputs: &Operands<View>) -> Result<Vec<View>> {
        let (dtype, mut views) = (inputs[0].dtype(), vec![inputs[0].clone(), inputs[2].clone()]);
        let [t, dy, eps] = Expr::inputs();
        let dt = if self.to_variance {
            dy * -2.0 / t.square() / t
        } else {
            views.push(eps_view(lowering, inputs, self.eps)?);
            dy * -0.5 / (&t + &eps) / (t + eps).sqrt()
        };
        Ok(vec![lowering.map_alike(Map::new("conversion gradient", dtype, &[dt]), &views, dtype)?])
    }
}
