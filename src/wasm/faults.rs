//! How refusals and panics reach JavaScript.

use std::cell::Cell;

use js_sys::Object;
use wasm_bindgen::prelude::*;

use super::to_js;
use crate::error::Error;

thread_local! {
    static LAST_PANIC: Cell<Option<String>> = const { Cell::new(None) };
}

/// What an exported function gives or throws.
pub type Answer<T> = Result<T, Thrown>;

#[derive(Debug)]
pub struct Thrown(pub Error);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

/// An `Error` named `TilescopeError`, with the refusal's `code`, `message` and `place`.
impl From<Thrown> for JsValue {
    fn from(Thrown(error): Thrown) -> Self {
        let thrown = js_sys::Error::new(&error.message);
        thrown.set_name("TilescopeError");
        if let Ok(fields) = to_js(&error) {
            Object::assign(thrown.unchecked_ref::<Object>(), fields.unchecked_ref::<Object>());
        }
        thrown.into()
    }
}

/// A panic reaches JavaScript as a bare trap, so its message is kept for [`take_panic`].
#[wasm_bindgen(js_name = recordPanics)]
pub fn record_panics() {
    std::panic::set_hook(Box::new(|panic| LAST_PANIC.set(Some(panic.to_string()))));
}

#[wasm_bindgen(js_name = takePanic)]
pub fn take_panic() -> Option<String> {
    LAST_PANIC.take()
}
