//! Subgraphs, streams and autodiff.

use wasm_bindgen::prelude::*;

use super::{Answer, EngineIr, answer};
use crate::editing;

#[wasm_bindgen]
impl EngineIr {
    #[wasm_bindgen(js_name = addGraph)]
    pub fn add_graph(&mut self, name: &str) -> Answer<String> {
        Ok(editing::add_graph(&mut self.ir.graph, name)?)
    }

    pub fn graphs(&self) -> Vec<String> {
        self.ir.graph.subgraphs().skip(1).map(|(_, subgraph)| subgraph.name.clone()).collect()
    }

    #[wasm_bindgen(js_name = graphInputs)]
    pub fn graph_inputs(&self, name: &str) -> Answer<Vec<String>> {
        Ok(editing::graph_inputs(&self.ir.graph, name)?)
    }

    #[wasm_bindgen(js_name = graphOutputs)]
    pub fn graph_outputs(&self, name: &str) -> Answer<Vec<String>> {
        Ok(editing::graph_outputs(&self.ir.graph, name)?)
    }

    #[wasm_bindgen(js_name = opOutputs)]
    pub fn op_outputs(&self, op: &str) -> Answer<Vec<String>> {
        Ok(editing::op_outputs(&self.ir.graph, op)?)
    }

    #[wasm_bindgen(js_name = setModified)]
    pub fn set_modified(&mut self, op: &str, position: usize) -> Answer<()> {
        Ok(editing::set_modified(&mut self.ir.graph, op, position)?)
    }

    #[wasm_bindgen(js_name = addStream)]
    pub fn add_stream(&mut self, request: &str) -> Answer<String> {
        Ok(editing::add_stream(&mut self.ir.graph, request)?)
    }

    pub fn streams(&self) -> Answer<JsValue> {
        answer(&editing::streams(&self.ir.graph))
    }

    #[wasm_bindgen(js_name = hostTransfers)]
    pub fn host_transfers(&self) -> f64 {
        self.ir.graph.host_transfers() as f64
    }

    #[wasm_bindgen(js_name = setHostTransfers)]
    pub fn set_host_transfers(&mut self, count: &str) -> Answer<()> {
        Ok(editing::set_host_transfers(&mut self.ir.graph, count, "numHostTransfers")?)
    }

    pub fn autodiff(&mut self, request: &str) -> Answer<JsValue> {
        answer(&editing::autodiff(&mut self.ir.graph, request)?)
    }
}
