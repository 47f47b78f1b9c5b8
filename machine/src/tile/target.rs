//! The machine being modelled. `docs/targets.md` says where each figure comes from.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::tensor::DType;

/// How the tiles of one IPU reach each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Topology {
    AllToAll,
    /// Tiles lie in rows, and data hops from neighbour to neighbour: first along the row, then the column.
    Mesh,
}

/// One numeric field of a target, for checks, the schema and forms.
pub(super) struct Figure {
    pub field: &'static str,
    pub group: &'static str,
    pub title: &'static str,
    pub help: &'static str,
    pub limits: [u64; 2],
    pub get: fn(&Target) -> u64,
}

/// Declares each figure once: its help, its title, its value on a Mk2, and its limits.
macro_rules! figures {
    ($($group:literal { $(#[doc = $help:literal] $title:literal $field:ident: $type:ty = $mk2:expr, $limits:expr;)* })*) => {
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct Target {
            pub name: String,
            pub exchange: Topology,
            $($(#[doc = $help] pub $field: $type,)*)*
        }

        impl Target {
            pub fn mk2() -> Self {
                Self { name: "mk2".into(), exchange: Topology::AllToAll, $($($field: $mk2,)*)* }
            }
        }

        pub(super) static FIGURES: &[Figure] = &[$($(Figure {
            field: stringify!($field),
            group: $group,
            title: $title,
            help: $help,
            limits: $limits,
            get: |target| target.$field.into(),
        },)*)*];
    };
}

figures! {
    "Chip" {
        /// The tiles of one IPU.
        "Tiles" tiles: u32 = 1472, [1, 65_536];
        /// A tile's memory, for code and data.
        "Bytes per tile" bytes_per_tile: u64 = 624 * 1024, [1, 1 << 46];
        /// Cycles in a second.
        "Clock, Hz" clock_hz: u64 = 1_330_000_000, [1, 1 << 40];
        /// Stack and control code that every tile holds, whatever the program.
        "Reserved bytes per tile" reserved_bytes_per_tile: u64 = 3888, [0, 1 << 30];
        /// How many of each IPU's last tiles serve ops on the I/O tiles. With 0, a graph that has such ops gets up to 32.
        "I/O tiles" io_tiles: u32 = 0, [0, 65_535];
    }
    "Tile" {
        /// Threads that take turns on a tile; one instruction of each costs this many cycles.
        "Workers" workers: u64 = 6, [1, 1024];
        /// What one instruction of a worker loads, computes on or stores.
        "Vector width, bytes" vector_bytes: u64 = 8, [1, 4096];
        /// The matrix unit's output channels for float32, and for float16 with float16 partials.
        "Matrix units" matrix_units: u64 = 16, [1, 1024];
        /// The matrix unit's output channels for float16 with float32 partials.
        "Mixed matrix units" mixed_matrix_units: u64 = 8, [1, 1024];
    }
    "Exchange" {
        /// What a tile can send, and receive, in one cycle. A mesh's links carry as much.
        "Bytes per cycle" exchange_bytes_per_cycle: u64 = 4, [1, 1 << 20];
        /// The sync and latency of one exchange.
        "Sync, cycles" sync_cycles: u64 = 150, [0, 1 << 30];
        /// With 2, neighbours that need the same data receive it together, at twice the rate. Not on a mesh.
        "Tiles per bus" tiles_per_bus: u64 = 2, [1, 2];
        /// The tiles in one row of a mesh. With 0 it is as nearly square as can be.
        "Mesh columns" mesh_columns: u32 = 0, [0, 65_536];
        /// The delay of each hop on a mesh.
        "Cycles per hop" hop_cycles: u64 = 4, [0, 1 << 20];
    }
    "Links" {
        /// Tiles are numbered ipu × tiles + tile.
        "IPUs" ipus: u32 = 1, [1, 16];
        /// What an IPU can send to the others, and receive from them.
        "Link, bytes per second" link_bytes_per_second: u64 = 160_000_000_000, [1 << 20, 1 << 50];
        /// The sync and latency of an exchange between IPUs.
        "Link sync, cycles" link_sync_cycles: u64 = 600, [0, 1 << 30];
        /// The link to the host, which all IPUs share.
        "Host, bytes per second" host_bytes_per_second: u64 = 10_000_000_000, [1 << 20, 1 << 50];
    }
    "Calibration" {
        /// What it takes to start the workers on one block of the matrix unit, beyond loading it.
        "Matrix pass, cycles" matrix_pass_cycles: u64 = 34, [0, 1 << 20];
        /// Worker cycles for which the matrix unit's pipeline fills and drains in a pass of float16; twice that in float32.
        "Matrix pipeline, cycles" matrix_pipeline_cycles: u64 = 15, [0, 1 << 20];
        /// The fixed cost of a stage of a reduction that combines partials from several tiles.
        "Reduction stage, cycles" reduction_stage_cycles: u64 = 259, [0, 1 << 20];
        /// The same for the partials of a matmul or a convolution, which PopLibs combines with other code.
        "Product stage, cycles" product_stage_cycles: u64 = 1144, [0, 1 << 20];
    }
}

impl Target {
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

    /// The tiles of all IPUs.
    pub fn all_tiles(&self) -> u32 {
        self.ipus * self.tiles
    }

    /// An IPU's I/O tiles or its compute tiles. If it has no I/O tiles, the compute tiles do their work.
    pub fn tile_set(&self, ipu: u32, is_io: bool) -> Range<u32> {
        let (first, end) = (ipu * self.tiles, (ipu + 1) * self.tiles);
        if is_io && self.io_tiles > 0 { end - self.io_tiles..end } else { first..end - self.io_tiles }
    }

    pub fn has_shared_buses(&self) -> bool {
        self.tiles_per_bus == 2 && self.exchange == Topology::AllToAll
    }

    /// Whether IPU hardware has arithmetic for this type.
    pub fn supports(&self, dtype: DType) -> bool {
        dtype.bytes() < 8
    }
}
