//! The engine as JavaScript sees it: a few coarse calls, which `js/src` wraps in the public API.
//!
//! What users write arrives as JSON text, so that a fault can be named by its path. Reports leave
//! as plain objects. Tensors cross as `{ dtype, shape, data }` with a typed array of values.

#[cfg(target_arch = "wasm32")]
mod allocator;
mod arrays;
mod faults;
mod host;
mod ir;
mod programs;
mod query;
mod session;

use js_sys::Uint8Array;
use serde::Serialize;
use wasm_bindgen::prelude::*;

pub use arrays::JsTensor;
use faults::Answer;
pub use ir::EngineIr;
pub use query::Query;
pub use session::EngineSession;

use crate::error::{Code, Result, refusal};
use crate::format::{self, Kind, Source};
use crate::json;
use crate::ops;
use crate::profile::{self, SavedProfile};
use crate::recipe::Recipe;
use crate::spelling;
use crate::tile::Target;

fn to_js(report: &impl Serialize) -> Result<JsValue> {
    // It fails only for an integer that a JavaScript number cannot hold.
    report.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).map_err(|error| refusal!(TooLarge, "{error}"))
}

fn answer(report: &impl Serialize) -> Answer<JsValue> {
    Ok(to_js(report)?)
}

fn to_source(source: &JsValue) -> Result<Source> {
    match source.as_string() {
        Some(text) => Ok(Source::Text(text)),
        None => Ok(Source::Bytes(arrays::copy_in(source.unchecked_ref())?)),
    }
}

/// Refuses a foreign file or too large a one by its opening, and says whether it is a table of text.
#[wasm_bindgen(js_name = identifyFile)]
pub fn identify_file(opening: &[u8], size: f64) -> Answer<bool> {
    Ok(format::identify(opening, size as u64)? == Kind::Text)
}

#[wasm_bindgen(js_name = didYouMean)]
pub fn did_you_mean(name: &str, known: Vec<String>) -> String {
    spelling::did_you_mean(name, &mut known.iter().map(String::as_str))
}

#[wasm_bindgen(js_name = describeModel)]
pub fn describe_model(source: &JsValue) -> Answer<JsValue> {
    answer(&format::describe(&to_source(source)?)?)
}

#[wasm_bindgen]
pub fn validate(source: &JsValue) -> Answer<JsValue> {
    answer(&format::validate(&to_source(source)?))
}

#[wasm_bindgen(js_name = opSchemas)]
pub fn op_schemas() -> Answer<JsValue> {
    answer(&ops::registry().collect::<Vec<_>>())
}

#[wasm_bindgen]
pub fn targets() -> Answer<JsValue> {
    answer(&Target::builtin())
}

#[wasm_bindgen(js_name = readTensor)]
pub fn read_tensor(file: &Uint8Array) -> Answer<JsTensor> {
    Ok(JsTensor::from_host(&format::read_tensor(&arrays::copy_in(file)?)?)?)
}

#[wasm_bindgen(js_name = writeNpy)]
pub fn write_npy(tensor: &JsTensor) -> Answer<Vec<u8>> {
    Ok(format::write_npy(&tensor.to_host()?)?)
}

#[wasm_bindgen(js_name = generateTensor)]
pub fn generate_tensor(spec: &str, recipe: &str) -> Answer<JsTensor> {
    let recipe: Recipe = json::parse(recipe.as_bytes(), Code::InvalidOption, "the recipe")?;
    Ok(JsTensor::from_host(&recipe.generate(json::parse(spec.as_bytes(), Code::InvalidOption, "the tensor")?)?)?)
}

#[wasm_bindgen(js_name = compareProfiles)]
pub fn compare_profiles(a: &JsValue, b: &JsValue) -> Answer<JsValue> {
    let read = |source| SavedProfile::parse(&to_source(source)?.utf8());
    answer(&profile::compare_profiles(&read(a)?, &read(b)?))
}

#[wasm_bindgen(js_name = compareTensors)]
pub fn compare_tensors(a: &JsTensor, b: &JsTensor) -> Answer<JsValue> {
    answer(&profile::compare_tensors(&a.to_host()?, &b.to_host()?)?)
}
