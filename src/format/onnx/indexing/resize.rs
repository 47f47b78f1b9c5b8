//! The translations of `Resize` and of `Upsample`, which it replaced.

use serde_json::json;

use super::choice;
use crate::error::{Result, ensure};
use crate::format::onnx::node::{Node, required};
use crate::ops::INTERPOLATE;

/// Also `Resize` at opset 10. Neither says where samples lie, so this follows ONNX Runtime.
pub fn upsample(node: &mut Node<'_, '_>) -> Result<()> {
    ensure!(node.opset() >= 7, Unsupported, "Upsample is supported from opset 7");
    let t = node.input(0)?;
    let scales = if node.opset() < 9 {
        node.floats("scales")?.map(|scales| scales.iter().copied().map(f64::from).collect())
    } else {
        node.known_floats(1)?
    };
    let attributes = json!({
        "scale_factor": required("scales", scales)?,
        "mode": choice(node, &INTERPOLATE, "mode")?,
        "nearest_mode": "simple",
        "coordinate_transformation_mode": "asymmetric",
    });
    node.only_op(&INTERPOLATE, &[t], attributes)
}

pub fn resize(node: &mut Node<'_, '_>) -> Result<()> {
    if node.opset() < 11 {
        return upsample(node);
    }
    let t = node.input(0)?;
    // Before opset 13 an input that does not apply is there, but empty.
    let scales = node.known_floats(2)?.filter(|scales| !scales.is_empty());
    let sizes = node.known_ints(3)?.filter(|sizes| !sizes.is_empty());
    ensure!(
        scales.is_some() != sizes.is_some(),
        InvalidGraph,
        "exactly one of the inputs scales and sizes must be given"
    );
    let mut attributes = json!({
        "scale_factor": scales,
        "sizes": sizes,
        "axes": node.axes(false)?,
        "antialias": node.flag("antialias", false)?,
        "exclude_outside": node.flag("exclude_outside", false)?,
        "cubic_coeff_a": node.number("cubic_coeff_a", -0.75)?,
        "extrapolation_value": node.number("extrapolation_value", 0.0)?,
    });
    for name in ["mode", "nearest_mode", "coordinate_transformation_mode", "keep_aspect_ratio_policy"] {
        attributes[name] = choice(node, &INTERPOLATE, name)?.into();
    }
    let coordinates = &mut attributes["coordinate_transformation_mode"];
    // ONNX's conformance tests from opset 19 keep a scaled size's fraction here, and PyTorch drops it.
    if coordinates == "align_corners" && scales.is_some() && node.opset() >= 19 && !node.importer.model.is_from_pytorch
    {
        *coordinates = "align_corners_unrounded".into();
    }
    if coordinates == "tf_crop_and_resize" {
        attributes["roi"] = node.known_floats(1)?.into();
    } else {
        node.optional_input(1)?;
    }
    node.only_op(&INTERPOLATE, &[t], attributes)
}
