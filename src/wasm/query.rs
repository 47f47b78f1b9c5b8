//! `session.inspect`: the one door through which views fetch their detail.

use js_sys::{Float64Array, Int32Array, Reflect, Uint8ClampedArray};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use ts_rs::TS;
use wasm_bindgen::prelude::*;
use web_sys::ImageData;

use super::to_js;
use crate::error::{Code, Result, bail, ensure, refusal};
use crate::json::{convert, parse};
use crate::picture::{Palette, Samples, Statistics, Window, flat_index};
use crate::session::Session;
use crate::tensor::HostTensor;

const DEFAULT_TRANSFERS: usize = 1000;
const DEFAULT_BINS: usize = 32;

#[derive(Deserialize, TS)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
#[ts(tag = "kind")]
pub enum Query {
    Steps {},
    #[ts(optional_fields)]
    Activity {
        step: Option<usize>,
    },
    Memory {
        step: usize,
    },
    #[ts(optional_fields)]
    Tile {
        tile: u32,
        step: Option<usize>,
    },
    #[ts(optional_fields)]
    Transfers {
        step: usize,
        tile: Option<u32>,
        limit: Option<usize>,
    },
    Tensor {
        tensor: String,
    },
    Share {
        tensor: String,
        tile: u32,
    },
    Overflows {},
    #[ts(optional_fields)]
    Statistics {
        tensor: String,
        bins: Option<usize>,
    },
    Element {
        tensor: String,
        index: Vec<u64>,
    },
    Owners {
        tensor: String,
        window: Window,
    },
    Values {
        tensor: String,
        window: Window,
    },
    Picture {
        tensor: String,
        window: Window,
        #[ts(inline)]
        show: Show,
        #[ts(type = "Uint8Array | Uint8ClampedArray")]
        palette: Vec<u8>,
        #[ts(optional)]
        range: Option<[f64; 2]>,
    },
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Show {
    Owners,
    Values,
}

/// Keeps the tensor last read from the tiles, as a view asks for it again at every pan and hover.
#[derive(Default)]
pub struct Values(Option<(String, HostTensor)>);

impl Values {
    fn get(&mut self, session: &mut Session, name: &str) -> Result<&HostTensor> {
        let value = match self.0.take().filter(|(kept, _)| kept == name) {
            Some(kept) => kept,
            None => (name.to_owned(), session.value(name)?),
        };
        Ok(&self.0.insert(value).1)
    }

    fn sample(&mut self, session: &mut Session, name: &str, window: &Window) -> Result<Samples<f64>> {
        let tensor = self.get(session, name)?;
        window.sample_values(&tensor.spec().shape, |index| tensor.value(index as usize))
    }
}

fn sample_owners(session: &Session, name: &str, window: &Window) -> Result<Samples<u32>> {
    let inspector = session.inspector();
    let view = inspector.view(name)?;
    window.sample(view.shape(), |index| view.owner(index))
}

fn with_field(object: JsValue, key: &str, value: impl Into<JsValue>) -> JsValue {
    Reflect::set(&object, &key.into(), &value.into()).unwrap_throw();
    object
}

fn grid<T>(samples: &Samples<T>, data: impl Into<JsValue>) -> Result<JsValue> {
    let Samples { cells, row_step, column_step } = samples;
    let frame =
        json!({ "width": cells.ncols(), "height": cells.nrows(), "rowStep": row_step, "columnStep": column_step });
    Ok(with_field(to_js(&frame)?, "data", data))
}

fn image(pixels: &[u8], width: usize) -> Result<JsValue> {
    ensure!(!pixels.is_empty(), InvalidOption, "the window is empty, and an ImageData cannot be");
    let image = ImageData::new_with_js_u8_clamped_array(&Uint8ClampedArray::from(pixels), width as u32);
    let absent = |_| refusal!(Unsupported, "a picture needs ImageData, which browsers have; ask for owners or values");
    Ok(image.map_err(absent)?.into())
}

impl Query {
    /// Serde loses the path of a fault in an enum with an inner tag, so the tag is moved outside.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let mut fields: Map<String, Value> = parse(text.as_bytes(), Code::InvalidOption, "the query")?;
        let Some(Value::String(kind)) = fields.remove("kind") else { bail!(InvalidOption, "the query needs a kind") };
        convert(&json!({ kind: fields }), Code::InvalidOption, "the query")
    }

    pub(super) fn answer(self, session: &mut Session, values: &mut Values) -> Result<JsValue> {
        match self {
            Self::Steps {} => to_js(&session.inspector().steps()),
            Self::Activity { step } => to_js(&session.inspector().activity(step)?),
            Self::Memory { step } => to_js(&json!({ "bytes": session.inspector().memory(step)? })),
            Self::Tile { tile, step } => to_js(&session.inspector().tile(tile, step)?),
            Self::Transfers { step, tile, limit } => {
                to_js(&session.inspector().transfers(step, tile, limit.unwrap_or(DEFAULT_TRANSFERS))?)
            }
            Self::Tensor { tensor } => to_js(&session.inspector().tensor(&tensor)?),
            Self::Share { tensor, tile } => to_js(&json!({ "intervals": session.inspector().share(&tensor, tile)? })),
            Self::Overflows {} => to_js(&session.overflows()),
            Self::Statistics { tensor, bins } => {
                to_js(&Statistics::of(values.get(session, &tensor)?, bins.unwrap_or(DEFAULT_BINS))?)
            }
            Self::Element { tensor, index } => {
                let inspector = session.inspector();
                let view = inspector.view(&tensor)?;
                let flat = flat_index(view.shape(), &index)?;
                let element = to_js(&json!({ "tile": view.owner(flat), "flatIndex": flat }))?;
                match values.get(session, &tensor) {
                    Ok(tensor) => Ok(with_field(element, "value", tensor.value(flat as usize))),
                    Err(error) if error.code == Code::InvalidState => Ok(element),
                    Err(error) => Err(error),
                }
            }
            Self::Owners { tensor, window } => {
                let samples = sample_owners(session, &tensor, &window)?;
                let tiles: Vec<i32> = samples.cells.iter().map(|&tile| tile as i32).collect();
                grid(&samples, Int32Array::from(&tiles[..]))
            }
            Self::Values { tensor, window } => {
                let samples = values.sample(session, &tensor, &window)?;
                grid(&samples, Float64Array::from(samples.cells.as_slice().expect("samples are row-major")))
            }
            Self::Picture { tensor, window, show: Show::Owners, palette, .. } => {
                let owners = sample_owners(session, &tensor, &window)?.cells;
                image(&Palette::new(&palette)?.paint_owners(&owners), owners.ncols())
            }
            Self::Picture { tensor, window, show: Show::Values, palette, range } => {
                let cells = values.sample(session, &tensor, &window)?.cells;
                image(&Palette::new(&palette)?.paint_values(&cells, range), cells.ncols())
            }
        }
    }
}
