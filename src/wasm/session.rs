//! Compiling, running and reporting.

use std::collections::HashMap;

use js_sys::{Array, Reflect};
use serde_json::Value;
use wasm_bindgen::prelude::*;
use web_sys::Performance;

use super::arrays::JsTensor;
use super::host::ArrayHost;
use super::query::Query;
use super::{Answer, EngineIr, answer};
use crate::error::{Code, Result, refusal};
use crate::format;
use crate::json;
use crate::session::{Options, RunOptions, Session, Watch};
use crate::sort::Sort;

#[wasm_bindgen]
pub struct EngineSession {
    session: Session,
    /// The arrays of the run in progress.
    host: Option<ArrayHost>,
}

/// Windows, workers and Node each have this global, though no other in common.
fn clock() -> Performance {
    Reflect::get(&js_sys::global(), &"performance".into()).unwrap_throw().unchecked_into()
}

#[wasm_bindgen]
impl EngineSession {
    #[wasm_bindgen(constructor)]
    pub fn new(ir: &EngineIr, options: &str) -> Answer<Self> {
        let options: Value = json::parse(options.as_bytes(), Code::InvalidOption, "the session options")?;
        Ok(Self { session: Session::new(&ir.ir, Options::from_json(&options)?)?, host: None })
    }

    #[wasm_bindgen(js_name = checkRunnable)]
    pub fn check_runnable(&self) -> Answer<()> {
        Ok(self.session.check_runnable()?)
    }

    #[wasm_bindgen(js_name = mayRun)]
    pub fn may_run(&self) -> bool {
        self.session.may_run()
    }

    /// Begins a run on named tensors, and gives `[name, tensor]` for each output that it will fill.
    pub fn start(
        &mut self,
        inputs: Vec<JsTensor>,
        watch_all: bool,
        watch: Vec<String>,
        precision: bool,
        as_bits: bool,
    ) -> Answer<Array> {
        let mut inputs =
            inputs.iter().map(|input| Ok((input.name(), input.elements()?))).collect::<Result<Vec<_>>>()?;
        let specs: Vec<_> = inputs.iter().map(|(name, elements)| (name.as_str(), &elements.spec)).collect();
        self.session.check_inputs(&specs)?;
        let graph = self.session.graph();
        let numbers: HashMap<String, usize> =
            graph.host_inputs().into_iter().map(|input| input.name).zip(0..).collect();
        inputs.order_by(|(name, _)| numbers.get(name).copied());

        let (entries, mut outputs) = (Array::new(), Vec::new());
        for output in graph.host_outputs() {
            let tensor = JsTensor::allocate(&output.spec, as_bits).map_err(|error| error.in_tensor(&output.name))?;
            outputs.push((output.name.clone(), tensor.elements()?));
            entries.push(&Array::of2(&output.name.as_str().into(), &tensor));
        }
        let watch = if watch_all { Watch::All } else { Watch::Tensors(watch) };
        self.session.start(&RunOptions { watch, precision })?;
        self.host = Some(ArrayHost::new(inputs, outputs));
        Ok(entries)
    }

    /// Executes up to `steps` steps, for about `ms` milliseconds; either may be infinite.
    pub fn advance(&mut self, steps: f64, ms: f64) -> Answer<bool> {
        let host = self.host.as_mut().ok_or_else(|| refusal!(InvalidState, "no run is in progress"))?;
        host.check_inputs()?;
        let finished = if ms.is_finite() {
            let (clock, mut steps) = (clock(), steps as u64);
            let deadline = clock.now() + ms;
            loop {
                let finished = self.session.advance(host, steps.min(1))?;
                steps = steps.saturating_sub(1);
                if finished || steps == 0 || clock.now() >= deadline {
                    break finished;
                }
            }
        } else {
            self.session.advance(host, steps as u64)?
        };
        if finished {
            host.flush();
            self.host = None;
        }
        Ok(finished)
    }

    pub fn cancel(&mut self) {
        self.session.cancel();
        self.host = None;
    }

    pub fn position(&self) -> f64 {
        self.session.position() as f64
    }

    pub fn length(&self) -> f64 {
        self.session.length() as f64
    }

    pub fn value(&mut self, name: &str) -> Answer<JsTensor> {
        Ok(JsTensor::from_host(&self.session.value(name)?)?)
    }

    #[wasm_bindgen(js_name = writeVariable)]
    pub fn write_variable(&mut self, value: &JsTensor) -> Answer<()> {
        self.session.write_variable(&value.name(), &value.to_host()?)?;
        self.host = None;
        Ok(())
    }

    pub fn mapping(&self, name: &str) -> Answer<JsValue> {
        answer(&self.session.inspector().mapping(name)?)
    }

    pub fn profile(&self) -> Answer<JsValue> {
        answer(self.session.profile())
    }

    pub fn program(&self) -> String {
        self.session.program()
    }

    /// `tiles` is a list in JSON, or `None` for all of them.
    pub fn trace(&self, tiles: Option<String>) -> Answer<JsValue> {
        let mut tiles: Vec<u32> = match tiles {
            Some(list) => json::parse(list.as_bytes(), Code::InvalidOption, "the trace's tiles")?,
            None => (0..self.session.profile().target.all_tiles()).collect(),
        };
        tiles.order();
        tiles.dedup();
        answer(&format::chrome_trace(&self.session, &tiles)?)
    }

    pub fn inspect(&mut self, query: &str) -> Answer<JsValue> {
        Ok(Query::parse(query)?.answer(&mut self.session)?)
    }
}
