//! Comparisons, logic on their results, and choosing by them.

use super::*;
use crate::vertex::Function::Abs;

const KIND: OpSchema = OpSchema { category: "Logic", ..DIFFERENTIABLE };

const COMPARED: &[OperandSchema] = &[
    OperandSchema::required("input", "The left operand."),
    OperandSchema::required("other", "The right operand, of the same type. The shapes broadcast."),
];
const ON_BOOL: &[OperandSchema] = &[OperandSchema::required("t", "It is cast to bool.")];
const ON_BOOLS: &[OperandSchema] = &[
    OperandSchema::required("lhs", "It is cast to bool."),
    OperandSchema::required("rhs", "Likewise. The shapes broadcast."),
];
const CHOICE: &[OperandSchema] = &[
    OperandSchema::required("condition", "It is cast to bool. The three shapes broadcast."),
    OperandSchema::required("lhs", "Taken where the condition holds."),
    OperandSchema::required("rhs", "Taken elsewhere, of the same type."),
];

pointwise!(EQUAL "equal": Any ON_PAIR => Bool, "Whether elements are equal.", "NaN equals nothing.",
    |lhs, rhs| lhs.equal(rhs));
pointwise!(GREATER "greater": Numbers COMPARED => Bool, "Whether elements are greater than others.", "input > other",
    |input, other| other.less(input));
pointwise!(GREATER_EQUAL "greater_equal": Numbers COMPARED => Bool, "Whether elements are at least others.",
    "input ≥ other",
    |input, other| other.less(&input) + other.equal(input));
pointwise!(ISNAN "isnan": Floats ON_FLOAT => Bool, "Whether elements are NaN.", "True for NaN.",
    |t| t.equal(&t).equal(0.0));
pointwise!(ISINF "isinf": Floats ON_FLOAT => Bool, "Whether elements are infinite.", "True for either infinity.",
    |t| t.apply(Abs).equal(f64::INFINITY));
pointwise!(ISFINITE "isfinite": Floats ON_FLOAT => Bool, "Whether elements are finite.", "False for NaN and infinities.",
    |t| t.apply(Abs).less(f64::INFINITY));
pointwise!(LOGICAL_NOT "logical_not": Bools ON_BOOL => Bool, "Turns true to false, and false to true.", "not t",
    |t| t.equal(0.0));
pointwise!(LOGICAL_AND "logical_and": Bools ON_BOOLS => Bool, "Whether both of two bools hold.", "lhs and rhs",
    |lhs, rhs| lhs * rhs);
pointwise!(LOGICAL_OR "logical_or": Bools ON_BOOLS => Bool, "Whether either of two bools holds.", "lhs or rhs",
    |lhs, rhs| lhs.at_least(rhs));
pointwise!(WHERE "where": Condition CHOICE => Same, "Chooses between two tensors, element by element.",
    "lhs where the condition holds, and rhs elsewhere.",
    |condition, lhs, rhs| condition.select(lhs, rhs));
