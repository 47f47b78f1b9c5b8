//! Transfers between the host and the tiles, in the middle of a run.

use std::rc::Rc;

use super::calls::check_runnables;
use super::{PROGRAM, not_lowered_here};
use crate::error::{Result, ensure};
use crate::graph::{
    AttributeSchema, AttributeType, Attributes, Control, Op, OpSchema, OperandSchema, Operands, OutputSchema, Stream,
    StreamKind,
};
use crate::lower::Lowering;
use crate::tensor::Spec;
use crate::tile::View;

pub static HOST_LOAD: OpSchema = OpSchema {
    name: "host_load",
    summary: "Takes the next slice of a stream from the host.",
    attributes: &[AttributeSchema::required("stream", AttributeType::Text, "The name of an h2d stream.")],
    outputs: &[OutputSchema::new("host_load_out", "A tensor of the stream's type and shape.")],
    build: |attributes| Transfer::build(attributes, StreamKind::H2d),
    ..PROGRAM
};

pub static HOST_STORE: OpSchema = OpSchema {
    name: "host_store",
    summary: "Sends a tensor to the host, as the next slice of a stream.",
    operands: &[OperandSchema::required("t", "A tensor of the stream's type and shape.")],
    attributes: &[AttributeSchema::required("stream", AttributeType::Text, "The name of a d2h stream.")],
    build: |attributes| Transfer::build(attributes, StreamKind::D2h),
    ..PROGRAM
};

struct Transfer {
    control: Control,
    stream: Stream,
}

impl Transfer {
    fn build(attributes: &Attributes<'_>, kind: StreamKind) -> Result<Rc<dyn Op>> {
        let id = attributes.graph().find_stream(&attributes.text("stream")?)?;
        let stream = attributes.graph().stream(id).clone();
        let (control, expected) = match kind {
            StreamKind::H2d => (Control::Load(id), "an h2d"),
            StreamKind::D2h => (Control::Store(id), "a d2h"),
        };
        ensure!(
            stream.kind == kind,
            InvalidGraph,
            "expected {expected} stream, but \"{}\" runs the other way",
            stream.name
        );
        Ok(Rc::new(Self { control, stream }))
    }
}

impl Op for Transfer {
    fn infer(&self, inputs: &Operands<Spec>) -> Result<Vec<Spec>> {
        let Stream { name, spec, .. } = &self.stream;
        let Some(stored) = inputs.get(0) else { return Ok(vec![spec.clone()]) };
        check_runnables(stored, spec, || format!("t, for stream \"{name}\","))?;
        Ok(Vec::new())
    }

    fn lower(&self, _: &mut Lowering, _: &Operands<View>) -> Result<Vec<View>> {
        Err(not_lowered_here())
    }

    fn control(&self) -> Option<Control> {
        Some(self.control)
    }
}
