//! Formulas that layers use to do in one step what would otherwise take several.

use super::*;

const KIND: OpSchema = OpSchema { category: "Parts of layers", internal: true, ..DIFFERENTIABLE };

const fn floats<const N: usize>(names: [&'static str; N]) -> [OperandSchema; N] {
    let mut operands = [const { OperandSchema::required("", "Floats of one type. The shapes broadcast.") }; N];
    let mut position = 0;
    while position < N {
        operands[position].name = names[position];
        position += 1;
    }
    operands
}

pointwise!(ADD_PRODUCT "add_product": Floats &floats(["t", "a", "b"]) => Same, "Adds a product.", "t + a × b",
    |t, a, b| t + a * b);
pointwise!(SUM_OF_PRODUCTS "sum_of_products": Floats &floats(["a", "b", "c", "d"]) => Same, "Adds two products.",
    "a × b + c × d",
    |a, b, c, d| a * b + c * d);
pointwise!(BLEND "blend": Floats &floats(["share", "a", "b"]) => Same, "Mixes two tensors.",
    "share × a + (1 − share) × b",
    |share, a, b| &share * a + (Expr::from(1.0) - &share) * b);
