//! Elementary functions, rounding, and bounds.

use std::f64::consts::LN_2;

use super::*;
use crate::graph::{AttributeSchema, AttributeType, OutputSchema};
use crate::vertex::Function::{Abs, Ceil, Cos, Erf, Exp, ExpM1, Floor, Log, Round, Sin};

const KIND: OpSchema = OpSchema { category: "Functions", ..DIFFERENTIABLE };

pointwise!(ABS "abs": Numbers ON_NUMBERS => Same, "The magnitude of each element.", "|t|", |t| t.apply(Abs));
// Unlike a product with −1, this works for unsigned types; and −0 makes it right for both zeros.
pointwise!(NEGATE "negate": Numbers ON_NUMBERS => Same, "Changes the sign of each element.", "−t",
    |t| Expr::from(-0.0) - t);
pointwise!(SIGN "sign": Numbers ON_NUMBERS => Same, "The sign of each element.", "−1, 0 or 1; NaN stays.",
    |t| t.equal(&t).select(t.sign(), &t));
pointwise!(RECIPROCAL "reciprocal": Floats ON_FLOAT => Same, "One over each element.", "1 / t",
    |t| Expr::from(1.0) / t);
pointwise!(SQRT "sqrt": Floats ON_FLOAT => Same, "The square root.", "√t", |t| t.sqrt());
pointwise!(EXP "exp": Floats ON_FLOAT => Same, "The exponential.", "exp(t)", |t| t.apply(Exp));
pointwise!(LOG "log": Floats ON_FLOAT => Same, "The natural logarithm.", "log(t)", |t| t.apply(Log));
pointwise!(LOG2 "log2": Floats ON_FLOAT => Same, "The logarithm to base 2.", "log(t) / log(2)",
    |t| t.apply(Log) / LN_2);
pointwise!(SIN "sin": Floats ON_FLOAT => Same, "The sine of radians.", "sin(t)", |t| t.apply(Sin));
pointwise!(COS "cos": Floats ON_FLOAT => Same, "The cosine of radians.", "cos(t)", |t| t.apply(Cos));
pointwise!(TAN "tan": Floats ON_FLOAT => Same, "The tangent of radians.", "tan(t)", |t| t.apply(Sin) / t.apply(Cos));
pointwise!(SINH "sinh": Floats ON_FLOAT => Same, "The hyperbolic sine.", "sinh(t)",
    |t| (t.apply(ExpM1) - (t * -1.0).apply(ExpM1)) * 0.5);
pointwise!(COSH "cosh": Floats ON_FLOAT => Same, "The hyperbolic cosine.", "cosh(t)",
    |t| (t.apply(Exp) + (t * -1.0).apply(Exp)) * 0.5);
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

const EXTREME: OpSchema = OpSchema {
    operands: &[OperandSchema::required("ts", "Tensors of numbers, of one type. The shapes broadcast.").variadic()],
    ..KIND
};
const TIES: &str = "NaN wins. At a tie the gradient goes to the last.";

pub static MAXIMUM: OpSchema = OpSchema {
    name: "maximum",
    summary: "The largest of some tensors, element by element.",
    outputs: &[OutputSchema::new("maximum_out", TIES)],
    build: |_| {
        let larger = |lhs: Expr, rhs: Expr| rhs.equal(&rhs).select(lhs.at_least(&rhs), rhs);
        Pointwise::build(&MAXIMUM, Takes::Numbers, Gives::Same, Write::Fold(larger))
    },
    ..EXTREME
};

pub static MINIMUM: OpSchema = OpSchema {
    name: "minimum",
    summary: "The least of some tensors, element by element.",
    outputs: &[OutputSchema::new("minimum_out", TIES)],
    build: |_| {
        let smaller = |lhs: Expr, rhs: Expr| rhs.equal(&rhs).select(lhs.at_most(&rhs), rhs);
        Pointwise::build(&MINIMUM, Takes::Numbers, Gives::Same, Write::Fold(smaller))
    },
    ..EXTREME
};

pub static CLIP: OpSchema = OpSchema {
    name: "clip",
    summary: "Keeps elements within bounds; also called clamp.",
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
        let clipped = Expr::from(max).less(&raised).select(max, raised);
        Pointwise::build(&CLIP, Takes::Floats, Gives::Same, Write::Fixed(clipped))
    },
    ..KIND
};
