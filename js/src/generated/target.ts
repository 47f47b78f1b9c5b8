// Written by scripts/generate.mjs from the Rust source. Do not edit.

/** The JSON Schema of a target file. */
export const targetSchema = {
  "$schema": "http://json-schema.org/draft-07/schema#",
  "title": "Tilescope target",
  "type": "object",
  "additionalProperties": false,
  "properties": {
    "$schema": {
      "type": "string"
    },
    "format": {
      "const": "tilescope-target"
    },
    "version": {
      "const": 1
    },
    "name": {
      "title": "Name",
      "description": "Fields that are left out are those of the built-in of this name, or else the Mk2's.",
      "x-group": "Chip",
      "type": "string",
      "minLength": 1,
      "default": "custom"
    },
    "exchange": {
      "title": "Topology",
      "description": "Whether every tile reaches every other directly, or through a 2-D mesh.",
      "x-group": "Exchange",
      "enum": [
        "allToAll",
        "mesh"
      ],
      "default": "allToAll"
    },
    "tiles": {
      "title": "Tiles",
      "description": "The tiles of one IPU.",
      "x-group": "Chip",
      "type": "integer",
      "minimum": 1,
      "maximum": 65536,
      "default": 1472
    },
    "bytesPerTile": {
      "title": "Bytes per tile",
      "description": "A tile's memory, for code and data.",
      "x-group": "Chip",
      "type": "integer",
      "minimum": 1,
      "maximum": 70368744177664,
      "default": 638976
    },
    "clockHz": {
      "title": "Clock, Hz",
      "description": "Cycles in a second.",
      "x-group": "Chip",
      "type": "integer",
      "minimum": 1,
      "maximum": 1099511627776,
      "default": 1330000000
    },
    "reservedBytesPerTile": {
      "title": "Reserved bytes per tile",
      "description": "Stack and control code that every tile holds, whatever the program.",
      "x-group": "Chip",
      "type": "integer",
      "minimum": 0,
      "maximum": 1073741824,
      "default": 3888
    },
    "ioTiles": {
      "title": "I/O tiles",
      "description": "How many of each IPU's last tiles serve ops on the I/O tiles. With 0, a graph that has such ops gets up to 32.",
      "x-group": "Chip",
      "type": "integer",
      "minimum": 0,
      "maximum": 65535,
      "default": 0
    },
    "workers": {
      "title": "Workers",
      "description": "Threads that take turns on a tile; one instruction of each costs this many cycles.",
      "x-group": "Tile",
      "type": "integer",
      "minimum": 1,
      "maximum": 1024,
      "default": 6
    },
    "vectorBytes": {
      "title": "Vector width, bytes",
      "description": "What one instruction of a worker loads, computes on or stores.",
      "x-group": "Tile",
      "type": "integer",
      "minimum": 1,
      "maximum": 4096,
      "default": 8
    },
    "matrixUnits": {
      "title": "Matrix units",
      "description": "The matrix unit's output channels for float32, and for float16 with float16 partials.",
      "x-group": "Tile",
      "type": "integer",
      "minimum": 1,
      "maximum": 1024,
      "default": 16
    },
    "mixedMatrixUnits": {
      "title": "Mixed matrix units",
      "description": "The matrix unit's output channels for float16 with float32 partials.",
      "x-group": "Tile",
      "type": "integer",
      "minimum": 1,
      "maximum": 1024,
      "default": 8
    },
    "exchangeBytesPerCycle": {
      "title": "Bytes per cycle",
      "description": "What a tile can send, and receive, in one cycle. A mesh's links carry as much.",
      "x-group": "Exchange",
      "type": "integer",
      "minimum": 1,
      "maximum": 1048576,
      "default": 4
    },
    "syncCycles": {
      "title": "Sync, cycles",
      "description": "The sync and latency of one exchange.",
      "x-group": "Exchange",
      "type": "integer",
      "minimum": 0,
      "maximum": 1073741824,
      "default": 150
    },
    "tilesPerBus": {
      "title": "Tiles per bus",
      "description": "With 2, neighbours that need the same data receive it together, at twice the rate. Not on a mesh.",
      "x-group": "Exchange",
      "type": "integer",
      "minimum": 1,
      "maximum": 2,
      "default": 2
    },
    "meshColumns": {
      "title": "Mesh columns",
      "description": "The tiles in one row of a mesh. With 0 it is as nearly square as can be.",
      "x-group": "Exchange",
      "type": "integer",
      "minimum": 0,
      "maximum": 65536,
      "default": 0
    },
    "hopCycles": {
      "title": "Cycles per hop",
      "description": "The delay of each hop on a mesh.",
      "x-group": "Exchange",
      "type": "integer",
      "minimum": 0,
      "maximum": 1048576,
      "default": 4
    },
    "ipus": {
      "title": "IPUs",
      "description": "Tiles are numbered ipu × tiles + tile.",
      "x-group": "Links",
      "type": "integer",
      "minimum": 1,
      "maximum": 16,
      "default": 1
    },
    "linkBytesPerSecond": {
      "title": "Link, bytes per second",
      "description": "What an IPU can send to the others, and receive from them.",
      "x-group": "Links",
      "type": "integer",
      "minimum": 1048576,
      "maximum": 1125899906842624,
      "default": 160000000000
    },
    "linkSyncCycles": {
      "title": "Link sync, cycles",
      "description": "The sync and latency of an exchange between IPUs.",
      "x-group": "Links",
      "type": "integer",
      "minimum": 0,
      "maximum": 1073741824,
      "default": 600
    },
    "hostBytesPerSecond": {
      "title": "Host, bytes per second",
      "description": "The link to the host, which all IPUs share.",
      "x-group": "Links",
      "type": "integer",
      "minimum": 1048576,
      "maximum": 1125899906842624,
      "default": 10000000000
    },
    "matrixPassCycles": {
      "title": "Matrix pass, cycles",
      "description": "What it takes to start the workers on one block of the matrix unit, beyond loading it.",
      "x-group": "Calibration",
      "type": "integer",
      "minimum": 0,
      "maximum": 1048576,
      "default": 34
    },
    "matrixPipelineCycles": {
      "title": "Matrix pipeline, cycles",
      "description": "Worker cycles for which the matrix unit's pipeline fills and drains in a pass of float16; twice that in float32.",
      "x-group": "Calibration",
      "type": "integer",
      "minimum": 0,
      "maximum": 1048576,
      "default": 15
    },
    "reductionStageCycles": {
      "title": "Reduction stage, cycles",
      "description": "The fixed cost of a stage of a reduction that combines partials from several tiles.",
      "x-group": "Calibration",
      "type": "integer",
      "minimum": 0,
      "maximum": 1048576,
      "default": 259
    },
    "productStageCycles": {
      "title": "Product stage, cycles",
      "description": "The same for the partials of a matmul or a convolution, which PopLibs combines with other code.",
      "x-group": "Calibration",
      "type": "integer",
      "minimum": 0,
      "maximum": 1048576,
      "default": 1144
    }
  }
};
