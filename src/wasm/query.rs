//! `session.inspect`: the one door through which views fetch their detail.

use std::mem::take;

use js_sys::{Float64Array, Int32Array, Reflect, Uint8ClampedArray};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};
use ts_rs::TS;
use wasm_bindgen::prelude::*;
use web_sys::ImageData;

use super::to_js;
use crate::error::{Code, Result, bail, ensure, refusal};
use crate::json::{convert, parse};
use crate::picture::{Palette, Samples, Statistics, Window};
use crate::profile::{MoveFilter, Quantity, Scope};
use crate::session::Session;
use crate::words::parse_float;

const DEFAULT_LIMIT: usize = 1000;
const DEFAULT_PLANS: usize = 20;
const DEFAULT_BINS: usize = 32;

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
#[ts(tag = "kind")]
#[rustfmt::skip]
pub enum Query {
    Steps {},
    #[ts(optional_fields)]
    Ops { tile: Option<u32> },
    #[ts(optional_fields)]
    Timeline { max_rows: usize, tiles: Option<[usize; 2]>, steps: Option<[usize; 2]> },
    #[ts(optional_fields)]
    Activity { step: Option<usize>, op: Option<String> },
    #[ts(optional_fields)]
    Flows { step: Option<usize>, op: Option<String> },
    #[ts(optional_fields)]
    Memory { step: Option<usize> },
    #[ts(optional_fields)]
    Tile { tile: u32, step: Option<usize> },
    Liveness { tile: u32 },
    #[ts(optional_fields)]
    Plans { op: String, limit: Option<usize> },
    #[ts(optional_fields)]
    Transfers { step: Option<usize>, op: Option<String>, tile: Option<u32>, limit: Option<usize> },
    #[ts(optional_fields)]
    Exchange {
        step: Option<usize>,
        op: Option<String>,
        max_size: usize,
        senders: Option<[usize; 2]>,
        receivers: Option<[usize; 2]>,
    },
    #[ts(optional_fields)]
    Moves {
        step: Option<usize>,
        op: Option<String>,
        tile: Option<u32>,
        tensor: Option<String>,
        offset: Option<usize>,
        limit: Option<usize>,
    },
    Tensor { tensor: String },
    #[ts(optional_fields)]
    Share { tensor: String, tile: u32, limit: Option<usize> },
    Footprint {},
    Overflows {},
    OverflowsByTile {},
    Precision {},
    #[ts(optional_fields)]
    Statistics { tensor: String, of: Option<Quantity>, bins: Option<usize> },
    Element { tensor: String, index: Vec<u64> },
    Owners { tensor: String, window: Window },
    #[ts(optional_fields)]
    Values { tensor: String, window: Window, of: Option<Quantity> },
    #[ts(optional_fields)]
    Matches {
        tensor: String,
        window: Window,
        of: Option<Quantity>,
        #[serde(deserialize_with = "bound")]
        #[ts(type = "number")]
        low: f64,
        #[serde(deserialize_with = "bound")]
        #[ts(type = "number")]
        high: f64,
        magnitude: Option<bool>,
    },
    #[ts(optional_fields)]
    Picture {
        tensor: String,
        window: Window,
        #[ts(inline)]
        show: Show,
        of: Option<Quantity>,
        #[ts(type = "Uint8Array | Uint8ClampedArray")]
        palette: Vec<u8>,
        range: Option<[f64; 2]>,
    },
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Show {
    Owners,
    Values,
}

/// JSON has no infinite number, so an open end of a range comes as a word.
fn bound<'de, D: Deserializer<'de>>(deserializer: D) -> std::result::Result<f64, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let number = value.as_f64().or_else(|| parse_float(value.as_str()?));
    number.ok_or_else(|| D::Error::custom(format!("expected a number, found {value}")))
}

fn sample_values(session: &mut Session, name: &str, of: Option<Quantity>, window: &Window) -> Result<Samples<f64>> {
    let tensor = session.quantity(name, of.unwrap_or_default())?;
    window.sample_values(&tensor.spec().shape, |index| tensor.value(index as usize))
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

fn grid_of_values(samples: &Samples<f64>) -> Result<JsValue> {
    grid(samples, Float64Array::from(samples.cells.as_slice().expect("samples are row-major")))
}

/// A long list crosses in one copy, not number by number.
fn figures(list: Vec<u64>) -> Float64Array {
    Float64Array::from(&list.into_iter().map(|figure| figure as f64).collect::<Vec<_>>()[..])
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

    pub(super) fn answer(self, session: &mut Session) -> Result<JsValue> {
        let inspector = session.inspector();
        match self {
            Self::Steps {} => to_js(&inspector.steps()),
            Self::Ops { tile } => to_js(&inspector.ops(tile)?),
            Self::Timeline { max_rows, tiles, steps } => {
                let mut timeline = inspector.timeline(max_rows, tiles, steps)?;
                let (busy, slowest) = (figures(take(&mut timeline.busy)), figures(take(&mut timeline.slowest)));
                Ok(with_field(with_field(to_js(&timeline)?, "busy", busy), "slowest", slowest))
            }
            Self::Activity { step, op } => to_js(&inspector.activity(Scope::new(step, op.as_deref())?)?),
            Self::Flows { step, op } => to_js(&inspector.flows(Scope::new(step, op.as_deref())?)?),
            Self::Memory { step } => to_js(&inspector.memory(step)?),
            Self::Tile { tile, step } => to_js(&inspector.tile(tile, step)?),
            Self::Liveness { tile } => to_js(&inspector.liveness(tile)?),
            Self::Plans { op, limit } => to_js(&inspector.plans(&op, limit.unwrap_or(DEFAULT_PLANS))?),
            Self::Transfers { step, op, tile, limit } => {
                to_js(&inspector.transfers(Scope::new(step, op.as_deref())?, tile, limit.unwrap_or(DEFAULT_LIMIT))?)
            }
            Self::Exchange { step, op, max_size, senders, receivers } => {
                let mut matrix = inspector.exchange(Scope::new(step, op.as_deref())?, max_size, senders, receivers)?;
                let data = figures(take(&mut matrix.data));
                Ok(with_field(to_js(&matrix)?, "data", data))
            }
            Self::Moves { step, op, tile, tensor, offset, limit } => {
                let (offset, limit) = (offset.unwrap_or(0), limit.unwrap_or(DEFAULT_LIMIT));
                let filter = MoveFilter { tile, tensor: tensor.as_deref(), offset, limit };
                to_js(&inspector.moves(Scope::new(step, op.as_deref())?, filter)?)
            }
            Self::Tensor { tensor } => to_js(&inspector.tensor(&tensor)?),
            Self::Share { tensor, tile, limit } => {
                to_js(&inspector.share(&tensor, tile, limit.unwrap_or(usize::MAX))?)
            }
            Self::Footprint {} => to_js(&session.footprint()),
            Self::Overflows {} => to_js(&session.overflows()),
            Self::OverflowsByTile {} => to_js(&json!({ "counts": session.overflows_by_tile() })),
            Self::Precision {} => to_js(&session.precision()?),
            Self::Statistics { tensor, of, bins } => {
                let values = session.quantity(&tensor, of.unwrap_or_default())?;
                to_js(&Statistics::of(&values, bins.unwrap_or(DEFAULT_BINS))?)
            }
            Self::Element { tensor, index } => to_js(&session.element(&tensor, &index)?),
            Self::Owners { tensor, window } => {
                let samples = sample_owners(session, &tensor, &window)?;
                let tiles: Vec<i32> = samples.cells.iter().map(|&tile| tile as i32).collect();
                grid(&samples, Int32Array::from(&tiles[..]))
            }
            Self::Values { tensor, window, of } => grid_of_values(&sample_values(session, &tensor, of, &window)?),
            Self::Matches { tensor, window, of, low, high, magnitude } => {
                let values = session.quantity(&tensor, of.unwrap_or_default())?;
                grid_of_values(&window.fold(&values.spec().shape, |count, index| {
                    let value = values.value(index as usize);
                    *count +=
                        f64::from((low..=high).contains(&if magnitude == Some(true) { value.abs() } else { value }));
                })?)
            }
            Self::Picture { tensor, window, show: Show::Owners, palette, .. } => {
                let owners = sample_owners(session, &tensor, &window)?.cells;
                image(&Palette::new(&palette)?.paint_owners(&owners), owners.ncols())
            }
            Self::Picture { tensor, window, show: Show::Values, of, palette, range } => {
                let cells = sample_values(session, &tensor, of, &window)?.cells;
                image(&Palette::new(&palette)?.paint_values(&cells, range), cells.ncols())
            }
        }
    }
}
