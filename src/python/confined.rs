//! Lets Python use an engine object from any thread, and without the GIL.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use pyo3::prelude::*;

use super::to_json;
use crate::error::{Error, Result, refusal};

/// A value that counts references without atomics, and so is used by one thread at a time.
pub struct Confined<T>(Mutex<T>);

// SAFETY: every `Rc` of the value is within it (see `new`), so the lock guards all their counts.
unsafe impl<T> Send for Confined<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Confined<T> {}

impl<T> Confined<T> {
    /// # Safety
    /// The value must share no `Rc` with anything else. `with` keeps it so, since only what is `Send` gets in or out.
    pub unsafe fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Other threads run meanwhile. A refusal or a panic becomes one of the package's exceptions.
    pub fn with<R: Send>(&self, py: Python<'_>, action: impl FnOnce(&mut T) -> Result<R> + Send) -> PyResult<R> {
        let guarded = || match self.0.lock() {
            Ok(mut value) => action(&mut value),
            Err(_) => Err(refusal!(InvalidState, "the engine failed earlier in this object; make a new one")),
        };
        let outcome = py.detach(|| {
            catch_unwind(AssertUnwindSafe(guarded)).unwrap_or_else(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let detail = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
                Err(refusal!(Internal, "the engine failed: {detail}"))
            })
        });
        outcome.map_err(|error| exception(py, &error).unwrap_or_else(|failure| failure))
    }
}

fn exception(py: Python<'_>, error: &Error) -> PyResult<PyErr> {
    let fields = to_json(error).unwrap_or_default();
    Ok(PyErr::from_value(py.import("popxl.errors")?.call_method1("_from_engine", (fields,))?))
}
