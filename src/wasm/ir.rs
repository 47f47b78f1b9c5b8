//! Loading, building and saving an op graph.

use js_sys::{Array, Uint8Array};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use super::arrays::{JsTensor, copy_in};
use super::{Answer, answer, to_js, to_source};
use crate::error::{Code, Result, refusal};
use crate::format::{self, ExternalFile, LoadOptions, NamedSpec, TensorInfo};
use crate::graph::{HostArray, Ir, TensorId};
use crate::json;
use crate::tensor::{DType, HostTensor, Spec};
use crate::{editing, transform};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GradientRequest {
    of: String,
    wrt: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WideningRequest {
    from: Vec<String>,
    #[serde(default, rename = "keepWeights")]
    keep_weights: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct NarrowingRequest {
    #[serde(default)]
    keep_float32: Vec<String>,
}

#[wasm_bindgen]
#[derive(Default)]
pub struct EngineIr {
    pub(super) ir: Ir,
    /// The tensors whose values [`Self::take_weights`] handed out, in that order.
    parked: Vec<TensorId>,
}

#[wasm_bindgen]
impl EngineIr {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// `source` is text or bytes. `external_data` has the bytes of each of `external_names`.
    pub fn load(
        source: &JsValue,
        options: &str,
        constants: Vec<JsTensor>,
        external_names: Vec<String>,
        external_data: Vec<Uint8Array>,
    ) -> Answer<Self> {
        let mut options: LoadOptions = json::parse(options.as_bytes(), Code::InvalidOption, "load options")?;
        for constant in &constants {
            options.constants.insert(constant.name(), constant.to_host()?);
        }
        for (name, bytes) in external_names.into_iter().zip(&external_data) {
            options.external_data.insert(name, copy_in(bytes)?);
        }
        Ok(Self { ir: format::load(&to_source(source)?, &options)?, parked: Vec::new() })
    }

    #[wasm_bindgen(js_name = withGradients)]
    pub fn with_gradients(&self, request: &str) -> Answer<Self> {
        let GradientRequest { of, wrt } = json::parse(request.as_bytes(), Code::InvalidOption, "withGradients")?;
        Ok(Self { ir: transform::with_gradients(&self.ir, &of, wrt.as_deref())?, parked: Vec::new() })
    }

    #[wasm_bindgen(js_name = toFloat32)]
    pub fn to_float32(&self, request: &str) -> Answer<Self> {
        let WideningRequest { from, keep_weights } = json::parse(request.as_bytes(), Code::InvalidOption, "toFloat32")?;
        let widen = if keep_weights { transform::to_float32_keeping_weights } else { transform::to_float32 };
        Ok(Self { ir: widen(&self.ir, &from)?, parked: Vec::new() })
    }

    /// Adds what did not fit to `misfits`.
    #[wasm_bindgen(js_name = toFloat16)]
    pub fn to_float16(&self, request: &str, misfits: &Array) -> Answer<Self> {
        let NarrowingRequest { keep_float32 } = json::parse(request.as_bytes(), Code::InvalidOption, "toFloat16")?;
        let (ir, found) = transform::to_float16(&self.ir, &keep_float32)?;
        for misfit in &found {
            misfits.push(&to_js(misfit)?);
        }
        Ok(Self { ir, ..Self::default() })
    }

    #[wasm_bindgen(js_name = addTensor)]
    pub fn add_tensor(&mut self, request: &str, data: Option<JsTensor>) -> Answer<JsValue> {
        let data = data.as_ref().map(JsTensor::to_host).transpose()?;
        answer(&editing::add_tensor(&mut self.ir.graph, request, data)?)
    }

    #[wasm_bindgen(js_name = addOp)]
    pub fn add_op(&mut self, request: &str) -> Answer<JsValue> {
        answer(&editing::add_op(&mut self.ir.graph, request)?)
    }

    #[wasm_bindgen(js_name = addOutput)]
    pub fn add_output(&mut self, graph: &str, tensor: Option<String>) -> Answer<()> {
        Ok(editing::add_output(&mut self.ir.graph, graph, tensor)?)
    }

    #[wasm_bindgen(js_name = setMapping)]
    pub fn set_mapping(&mut self, name: &str, mapping: &str) -> Answer<()> {
        Ok(editing::set_mapping(&mut self.ir.graph, name, mapping)?)
    }

    pub fn tensor(&self, name: &str) -> Answer<JsValue> {
        answer(&TensorInfo::of(&self.ir.graph, self.ir.graph.find(name)?.id))
    }

    pub fn tensors(&self) -> Answer<JsValue> {
        answer(&TensorInfo::all(&self.ir.graph))
    }

    pub fn inputs(&self) -> Answer<JsValue> {
        describe(self.ir.graph.host_inputs())
    }

    pub fn outputs(&self) -> Answer<JsValue> {
        describe(self.ir.graph.host_outputs())
    }

    pub fn notices(&self) -> Vec<String> {
        self.ir.notices.clone()
    }

    /// The graph file.
    pub fn text(&self) -> Answer<String> {
        Ok(format::write_graph(&self.ir)?)
    }

    /// The graph file, and the bytes of an external file with the weights of more than `over` elements.
    #[wasm_bindgen(js_name = textAndWeights)]
    pub fn text_and_weights(&self, name: &str, over: f64) -> Answer<Array> {
        let (text, apart) =
            format::write_graph_apart(&self.ir, &ExternalFile { name, most_elements_inside: over as u64 })?;
        let length = apart.last().map_or(0, |(offset, data)| offset + data.spec().bytes());
        let length =
            u32::try_from(length).map_err(|_| refusal!(TooLarge, "{length} bytes of weights exceed one array"))?;
        let bytes = Uint8Array::new_with_length(length);
        for (offset, data) in apart {
            bytes.subarray(offset as u32, (offset + data.spec().bytes()) as u32).copy_from(data.bytes());
        }
        Ok(Array::of2(&text.into(), &bytes))
    }

    #[wasm_bindgen(js_name = weightBytes)]
    pub fn weight_bytes(&self) -> f64 {
        self.weights().flat_map(|(_, data)| versions(data)).map(|data| data.bytes().len() as f64).sum()
    }

    /// Moves the values of variables and constants out, into memory that is garbage-collected.
    #[wasm_bindgen(js_name = takeWeights)]
    pub fn take_weights(&mut self) -> Array {
        let copy = |data| versions(data).map(|data| Uint8Array::from(&data.bytes()[..])).collect::<Array>();
        let copies = self.weights().map(|(_, data)| copy(data)).collect();
        self.parked = self.weights().map(|(id, _)| id).collect();
        for &id in &self.parked {
            self.ir.graph.replace_data(id, None);
        }
        copies
    }

    #[wasm_bindgen(js_name = restoreWeights)]
    pub fn restore_weights(&mut self, weights: Vec<Array>) -> Answer<()> {
        for (&id, versions) in self.parked.iter().zip(&weights) {
            let data = from_versions(&self.ir.graph.tensor(id).spec, versions)?;
            self.ir.graph.replace_data(id, Some(data));
        }
        Ok(())
    }
}

fn describe(arrays: Vec<HostArray>) -> Answer<JsValue> {
    let named = |HostArray { name, spec }| NamedSpec { name, dtype: spec.dtype, shape: spec.shape };
    answer(&arrays.into_iter().map(named).collect::<Vec<_>>())
}

/// A weight's values, and then those that they were rounded from, if any.
fn versions(data: &HostTensor) -> impl Iterator<Item = HostTensor> + use<> {
    [data.clone()].into_iter().chain(data.unrounded())
}

fn from_versions(spec: &Spec, versions: &Array) -> Result<HostTensor> {
    let read = |dtype, version| {
        HostTensor::new(Spec::new(dtype, spec.shape.clone()), copy_in(versions.get(version).unchecked_ref())?)
    };
    let data = read(spec.dtype, 0)?;
    Ok(if versions.length() > 1 { data.rounded_from(&read(DType::Float32, 1)?) } else { data })
}

impl EngineIr {
    fn weights(&self) -> impl Iterator<Item = (TensorId, &HostTensor)> {
        self.ir.graph.tensors().filter_map(|(id, tensor)| Some((id, tensor.data.as_ref()?)))
    }
}
