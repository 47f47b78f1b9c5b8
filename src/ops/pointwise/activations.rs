//! The activation functions.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::*;
use crate::vertex::Function::{Abs, Erfc, Exp, ExpM1, Log1p, Sigmoid, Tanh};

const KIND: OpSchema = OpSchema { category: "Activations", ..DIFFERENTIABLE };

/// Of 0.5·(1 + tanh(√(2/π)·(x + c·x³))), the approximation of the normal distribution in `gelu`.
const GELU_CUBIC: f64 = 0.044715;

fn hard_gate(t: &Expr, alpha: f64, beta: f64) -> Expr {
    (t * alpha + beta).at_least(0.0).at_most(1.0)
}

pointwise!(RELU "relu": Numbers ON_NUMBERS => Same, "Sets negative elements to zero.", "max(t, 0)",
    |t| t.at_least(0.0));
pointwise!(LEAKY_RELU "leaky_relu": Floats ON_FLOAT => Same, "Scales negative elements down.",
    "t above 0, and alpha × t elsewhere.",
    alpha = 0.01, "The slope below zero.",
    |t| t.is_positive().select(&t, &t * alpha));
pointwise!(THRESHOLDED_RELU "thresholded_relu": Floats ON_FLOAT => Same, "Sets elements up to a threshold to zero.",
    "t above alpha, and 0 elsewhere.",
    alpha = 1.0, "The threshold.",
    |t| Expr::from(alpha).less(&t).select(&t, 0.0));
pointwise!(CELU "celu": Floats ON_FLOAT => Same, "An elu whose slope has no jump.",
    "t above 0, and alpha × (exp(t / alpha) − 1) elsewhere.",
    alpha = 1.0, "The depth of the floor.",
    |t| t.is_positive().select(&t, (&t / alpha).apply(ExpM1) * alpha));
pointwise!(ELU "elu": Floats ON_FLOAT => Same, "Bends negative elements towards a floor.",
    "t above 0, and alpha × (exp(t) − 1) elsewhere.",
    alpha = 1.0, "The depth of the floor.",
    |t| t.is_positive().select(&t, t.apply(ExpM1) * alpha));
// tanh would cancel against the 1 for negative t, and its sigmoid form does not.
pointwise!(GELU "gelu": Floats ON_FLOAT => Same, "The Gaussian error linear unit, approximated with tanh.",
    "As PyTorch's gelu with approximate=\"tanh\".",
    |t| &t * ((&t + t.square() * &t * GELU_CUBIC) * (2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2)).apply(Sigmoid));
pointwise!(GELUERF "geluerf": Floats ON_FLOAT => Same, "The exact Gaussian error linear unit (gelu).",
    "t × (1 + erf(t / √2)) / 2",
    |t| &t * 0.5 * (&t * -FRAC_1_SQRT_2).apply(Erfc));
pointwise!(SWISH "swish": Floats ON_FLOAT => Same, "Gates elements by their own sigmoid; also called SiLU.",
    "t × sigmoid(alpha × t)",
    alpha = 1.0, "Scales the gate's argument.",
    |t| &t * t.scaled(alpha).apply(Sigmoid));
pointwise!(SIGMOID "sigmoid": Floats ON_FLOAT => Same, "The logistic function.", "1 / (1 + exp(−t))",
    |t| t.apply(Sigmoid));
pointwise!(TANH "tanh": Floats ON_FLOAT => Same, "The hyperbolic tangent.", "tanh(t)",
    |t| t.apply(Tanh));
// Each branch keeps exp below 1.
pointwise!(SOFTPLUS "softplus": Floats ON_FLOAT => Same, "A smooth relu.", "log(1 + exp(t))",
    |t| t.is_positive().select(&t + (&t * -1.0).apply(Exp).apply(Log1p), t.apply(Exp).apply(Log1p)));
pointwise!(SOFTSIGN "softsign": Floats ON_FLOAT => Same, "A smooth sign.", "t / (1 + |t|)",
    |t| &t / (t.apply(Abs) + 1.0));
pointwise!(HARD_SIGMOID "hard_sigmoid": Floats ON_FLOAT => Same, "A sigmoid of straight lines.",
    "alpha × t + beta, clipped to [0, 1].",
    alpha = 0.2, "The slope.",
    beta = 0.5, "The value at zero.",
    |t| hard_gate(&t, alpha, beta));
pointwise!(HARD_SWISH "hard_swish": Floats ON_FLOAT => Same, "A swish whose gate is made of straight lines.",
    "t times t / 6 + 1 / 2 clipped to [0, 1].",
    |t| &t * hard_gate(&t, 1.0 / 6.0, 0.5));
