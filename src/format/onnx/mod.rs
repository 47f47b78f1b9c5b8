//! ONNX import. Nodes are translated into ops, which hold all of the maths.
//!
//! Every node that an output needs goes into a draft, in which the values that decide shapes are
//! computed on demand. The graph is what is left of the draft once those have done their job.
//! An attribute that a translation does not read is unsupported, so none can be silently ignored.

mod attributes;
mod census;
mod deciding;
mod fold;
mod importer;
mod indexing;
mod inline;
mod inputs;
mod layers;
mod model;
mod node;
mod norms;
mod pointwise;
mod proto;
mod provenance;
mod random;
mod reductions;
mod sequences;
mod shapes;
mod spatial;
mod tensor;
mod tidy;
mod translate;
mod unsupported;

use bytes::Bytes;

pub use tensor::read_tensor;

use super::{LoadOptions, ModelDescription, ModelFormat, ModelInput};
use crate::error::Result;
use crate::graph::Ir;
use crate::sort::ordered_set;
use model::Model;

/// The newest opset whose changes the translations follow.
const NEWEST_OPSET: i64 = 29;

pub fn describe(bytes: &Bytes) -> Result<ModelDescription> {
    let model = Model::decode(bytes)?;
    let deciding = deciding::values(&model);
    let describe = |(name, declared): (&str, inputs::Declared)| ModelInput {
        name: name.to_owned(),
        dtype: declared.dtype,
        shape: declared.shape.unwrap_or_else(|| vec![inputs::unnamed_size()]),
        decides_shape: deciding.contains(name),
    };
    let files = ordered_set(model.stored_tensors().filter_map(|tensor| tensor.external_file()));
    Ok(ModelDescription {
        format: ModelFormat::Onnx,
        inputs: inputs::declared(&model)?.into_iter().map(describe).collect(),
        outputs: model.graph.output.iter().map(|output| output.name.clone()).collect(),
        external_files: files.into_iter().map(str::to_owned).collect(),
    })
}

pub fn import(bytes: &Bytes, options: &LoadOptions) -> Result<Ir> {
    let model = Model::decode(bytes)?;
    model.check()?;
    let mut ir = importer::import(&model, options)?;
    if model.opset > NEWEST_OPSET {
        ir.notices.push(format!("The model's opset is {}; it was read as opset {NEWEST_OPSET}.", model.opset));
    }
    if let Some(own) = model.function_opset {
        ir.notices.push(format!("A function's opset is {own}; it was read as the model's, {}.", model.opset));
    }
    if model.uses_bfloat16() {
        ir.notices.push(
            "The model uses bfloat16, which was converted to float32: it takes twice the memory, and rounds less."
                .to_owned(),
        );
    }
    for output in &model.graph.output {
        let tensor = ir.graph.tensor(ir.graph.find(&output.name)?.id);
        if let Some(declared) = inputs::Declared::of(output).ok().filter(|declared| !declared.admits(&tensor.spec)) {
            ir.notices
                .push(format!("The output \"{}\" is {}, but is declared as {declared}.", tensor.name, tensor.spec));
        }
    }
    Ok(ir)
}
