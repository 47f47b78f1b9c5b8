//! Elementary functions, rounding, and bounds.

use super::*;
use crate::graph::{AttributeSchema, AttributeType, OutputSchema};
use crate::vertex::Function::{Abs, Ceil, Cos, Erf, Exp, Floor, Log, Round, Sin};

const CATEGORY: &str = "Functions";

pointwise!(ABS "abs": Numbers ON_NUMBERS => Same, "The magnitude of each element.", "|t|", |t| t.apply(Abs));
pointwise!(NEGATE "negate": Numbers ON_NUMBERS => Same, "Changes the sign of each element.", "−t", |t| t * -1.0);
pointwise!(SIGN "sign": Numbers ON_NUMBERS => Same, "The sign of each element.", "−1, 0 or 1; 0 for NaN.",
    |t| t.sign());
pointwise!(RECIPROCAL "reciprocal": Floats ON_FLOAT => Same, "One over each element.", "1 / t",
    |t| Expr::from(1.0) / t);
pointwise!(SQRT "sqrt": Floats ON_FLOAT => Same, "The square root.", "√t", |t| t.sqrt());
pointwise!(EXP "exp": Floats ON_FLOAT => Same, "The exponential.", "exp(t)", |t| t.apply(Exp));
pointwise!(LOG "log": Floats ON_FLOAT => Same, "The natural logarithm.", "log(t)", |t| t.apply(Log));
pointwise!(SIN "sin": Floats ON_FLOAT => Same, "The sine of radians.", "sin(t)", |t| t.apply(Sin));
pointwise!(COS "cos": Floats ON_FLOAT => Same, "The cosine of radians.", "cos(t)", |t| t.apply(Cos));
pointwise!(ERF "erf": Floats ON_FLOAT => Same, "The error function.", "erf(t)", |t| t.apply(Erf));
pointwise!(FLOOR "floor": Floats ON_FLOAT => Same, "Rounds down.", "Whole numbers.", |t| t.apply(Floor));
pointwise!(CEIL "ceil": Floats ON_FLOAT => Same, "Rounds up.", "Whole numbers.", |t| t.apply(Ceil));
pointwise!(ROUND "round": Floats ON_FLOAT => Same, "Rounds to the nearest whole number.", "Ties go to the even one.",
    |t| t.apply(Round));

const BASE_AND_EXPONENT: &[OperandSchema] = &[
    OperandSchema::required("t", "The base."),
    OperandSchema::required("e", "The exponent, of the same type. The shapes broadcast."),
];

pointwise!(POW "pow": Numbers BASE_AND_EXPONENT => Same, "Raises elements to a power.",
    "t to the power e. Integers wrap, and round towards zero.",
    |t, e| t.raised_to(e));
pointwise!(FMOD "fmod": Numbers ON_PAIR => Same, "The remainder of a division that rounds towards zero.",
    "It has the sign of lhs. An integer's remainder by 0 is 0.",
    |lhs, rhs| lhs.remainder(rhs));
pointwise!(REMAINDER "remainder": Numbers ON_PAIR => Same, "The remainder of a division that rounds down.",
"It has the sign of rhs. An integer's remainder by 0 is 0.",
|lhs, rhs| {
    let rest = lhs.remainder(&rhs);
    (rest.sign() * rhs.sign()).less(0.0).select(&rest + rhs, rest)
});
pointwise!(MAXIMUM "maximum": Numbers ON_PAIR => Same, "The larger of two tensors, element by element.",
    "NaN wins. At a tie the gradient goes to rhs.",
    |lhs, rhs| rhs.equal(&rhs).select(lhs.at_least(&rhs), rhs));
pointwise!(MINIMUM "minimum": Numbers ON_PAIR => Same, "The smaller of two tensors, element by element.",
    "NaN wins. At a tie the gradient goes to rhs.",
    |lhs, rhs| rhs.equal(&rhs).select(lhs.at_most(&rhs), rhs));

pub static CLIP: OpSchema = OpSchema {
    name: "clip",
    summary: "Keeps elements within bounds; also called clamp.",
    category: CATEGORY,
    operands: ON_FLOAT,
    attributes: &[
        AttributeSchema::optional("min", AttributeType::Float, "The lower bound, if any."),
        AttributeSchema::optional("max", AttributeType::Float, "The upper bound, if any. It wins if it is the lesser."),
    ],
    outputs: &[OutputSchema::new("clip_out", "t, or the bound that it passes.")],
    build: |attributes| {
        let bound = |name, open| if attributes.has(name) { attributes.any_float(name) } else { Ok(open) };
        let (t, min, max) = (Expr::input(0), bound("min", f64::NEG_INFINITY)?, bound("max", f64::INFINITY)?);
        // Written as choices, so that an element on a bound keeps its gradient.
        let raised = t.less(min).select(min, t);
        Pointwise::build(&CLIP, Takes::Floats, Gives::Same, Expr::from(max).less(&raised).select(max, raised))
    },
    ..DIFFERENTIABLE
};
