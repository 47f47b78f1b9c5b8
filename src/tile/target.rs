//! The machine being modelled. `docs/concepts.md` says where each figure comes from.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::error::{Code, Result, bail, ensure, refusal};
use crate::json;
use crate::tensor::DType;

const MAX_TILES: u64 = 65_536;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Target {
    pub name: String,
    pub tiles: u32,
    pub bytes_per_tile: u64,
    pub clock_hz: u64,
    /// Threads that take turns on a tile; one instruction of each costs this many cycles.
    pub workers: u64,
    /// What a tile can send, and receive, in one cycle.
    pub exchange_bytes_per_cycle: u64,
    /// The sync and latency of one exchange.
    pub sync_cycles: u64,
    pub host_bytes_per_second: u64,
    /// Stack and control code that every tile holds, whatever the program.
    pub reserved_bytes_per_tile: u64,
    /// Output channels of the matrix unit for float32, and for float16 with float16 partials.
    pub matrix_units: u64,
    /// Output channels of the matrix unit for float16 with float32 partials.
    pub mixed_matrix_units: u64,
}

impl Target {
    pub fn mk2() -> Self {
        Self {
            name: "mk2".into(),
            tiles: 1472,
            bytes_per_tile: 624 * 1024,
            clock_hz: 1_330_000_000,
            workers: 6,
            exchange_bytes_per_cycle: 4,
            sync_cycles: 150,
            host_bytes_per_second: 10_000_000_000,
            reserved_bytes_per_tile: 4224,
            matrix_units: 16,
            mixed_matrix_units: 8,
        }
    }

    pub fn builtin() -> Vec<Self> {
        let mk1 = Self {
            name: "mk1".into(),
            tiles: 1216,
            bytes_per_tile: 256 * 1024,
            clock_hz: 1_600_000_000,
            matrix_units: 8,
            ..Self::mk2()
        };
        vec![mk1, Self::mk2(), Self { name: "bow".into(), clock_hz: 1_850_000_000, ..Self::mk2() }]
    }

    /// Reads a built-in's name, or an object whose missing fields come from the one it names.
    pub fn from_json(target: &Value) -> Result<Self> {
        let named =
            |name: Option<&str>| Self::builtin().into_iter().find(|builtin| Some(builtin.name.as_str()) == name);
        let Value::Object(fields) = target else {
            let Some(builtin) = named(target.as_str()) else {
                bail!(InvalidOption, "the target must be \"mk1\", \"mk2\", \"bow\" or a target object, found {target}");
            };
            return Ok(builtin);
        };
        let base = named(target["name"].as_str()).unwrap_or_else(|| Self { name: "custom".into(), ..Self::mk2() });
        let mut merged = serde_json::json!(base);
        for (field, value) in fields {
            merged[field] = value.clone();
        }
        json::convert(&merged, Code::InvalidOption, "the target")
    }

    /// Refuses figures with which no estimate could be made.
    pub fn check(&self) -> Result<()> {
        let limits = [
            ("tiles", self.tiles.into(), 1, MAX_TILES),
            ("bytesPerTile", self.bytes_per_tile, 1, 1 << 46),
            ("clockHz", self.clock_hz, 1, 1 << 40),
            ("workers", self.workers, 1, 1024),
            ("exchangeBytesPerCycle", self.exchange_bytes_per_cycle, 1, 1 << 20),
            ("syncCycles", self.sync_cycles, 0, 1 << 30),
            ("hostBytesPerSecond", self.host_bytes_per_second, 1 << 20, 1 << 50),
            ("reservedBytesPerTile", self.reserved_bytes_per_tile, 0, 1 << 30),
            ("matrixUnits", self.matrix_units, 1, 1024),
            ("mixedMatrixUnits", self.mixed_matrix_units, 1, 1024),
        ];
        match limits.into_iter().find(|(_, value, least, most)| value < least || value > most) {
            Some((field, value, least, most)) => {
                Err(refusal!(InvalidOption, "{field} must be from {least} to {most}, found {value}").at_path(field))
            }
            None => {
                ensure!(!self.name.is_empty(), InvalidOption, "the target's name must not be empty");
                Ok(())
            }
        }
    }

    /// Whether IPU hardware has arithmetic for this type.
    pub fn supports(&self, dtype: DType) -> bool {
        dtype.bytes() < 8
    }
}
