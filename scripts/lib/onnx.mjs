// Writes ONNX files for the example, the tests and the benchmark, with no help from the engine.

import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import protobuf from "protobufjs";

// The fields of onnx.proto that are needed here.
const { root: schema } = protobuf.parse(`
  syntax = "proto2";
  message Entry { optional string key = 1; optional string value = 2; }
  message Tensor {
    repeated int64 dims = 1; optional int32 dataType = 2; optional string name = 8;
    optional bytes rawData = 9; repeated Entry externalData = 13; optional int32 dataLocation = 14;
  }
  message Attribute {
    optional string name = 1; optional float f = 2; optional int64 i = 3; optional string s = 4;
    optional Tensor t = 5; optional Graph g = 6; repeated float floats = 7; repeated int64 ints = 8;
    optional int32 type = 20; optional string refAttrName = 21;
  }
  message Node {
    repeated string input = 1; repeated string output = 2; optional string name = 3;
    optional string opType = 4; repeated Attribute attribute = 5; optional string domain = 7;
    repeated Entry metadataProps = 9;
  }
  message Dimension { optional int64 dimValue = 1; optional string dimParam = 2; }
  message Shape { repeated Dimension dim = 1; }
  message TensorType { optional int32 elemType = 1; optional Shape shape = 2; }
  message Type { optional TensorType tensorType = 1; }
  message Value { optional string name = 1; optional Type type = 2; }
  message Graph {
    repeated Node node = 1; optional string name = 2; repeated Tensor initializer = 5;
    repeated Value input = 11; repeated Value output = 12; repeated Value valueInfo = 13;
  }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Function {
    optional string name = 1; repeated string input = 4; repeated string output = 5;
    repeated Node node = 7; repeated Opset opsetImport = 9; optional string domain = 10;
    repeated Attribute attributeProto = 11;
  }
  message Model {
    optional int64 irVersion = 1; optional string producerName = 2; optional Graph graph = 7;
    repeated Opset opsetImport = 8; repeated Function functions = 25;
  }
`);

/** The bits of each value as a float16, rounded towards zero. Values too small to be normal give 0. */
export function halfBits(values) {
  return Uint16Array.from(new Uint32Array(Float32Array.from(values).buffer), (bits) => {
    const magnitude = ((bits & 0x7fffffff) >>> 13) - ((127 - 15) << 10);
    return ((bits >>> 16) & 0x8000) | (magnitude < 0x400 ? 0 : Math.min(magnitude, 0x7c00));
  });
}

const TYPES = {
  float16: { code: 10, pack: halfBits },
  float32: { code: 1, pack: (data) => Float32Array.from(data) },
  int32: { code: 6, pack: (data) => Int32Array.from(data) },
  int64: { code: 7, pack: (data) => BigInt64Array.from(data, BigInt) },
  bool: { code: 9, pack: (data) => Uint8Array.from(data) },
  bfloat16: {
    code: 16,
    pack: (data) =>
      Uint16Array.from(new Uint32Array(Float32Array.from(data).buffer), (bits) => bits >>> 16),
  },
};
const EXTERNAL = 1;

const encode = (type, message) => schema.lookupType(type).encode(message).finish();

function tensorProto({ dtype, shape, data, external }, name) {
  const { code, pack } = TYPES[dtype];
  const content =
    external === undefined
      ? { rawData: new Uint8Array(pack(data).buffer) }
      : { dataLocation: EXTERNAL, externalData: [{ key: "location", value: external }] };
  return { name, dims: shape, dataType: code, ...content };
}

function valueProto({ dtype, shape }, name) {
  const dim = shape.map((size) =>
    typeof size === "string" ? { dimParam: size } : { dimValue: size },
  );
  return { name, type: { tensorType: { elemType: TYPES[dtype].code, shape: { dim } } } };
}

const mapNamed = (named, convert) =>
  Object.entries(named).map(([name, value]) => convert(value, name));

/** A tensor, or without `data` just its type. A size may be a symbol. */
export const float32 = (shape, data) => ({ dtype: "float32", shape, data });
export const int64 = (shape, data) => ({ dtype: "int64", shape, data });

/**
 * A node with one output or a list of them. Attributes are grouped by type, and an array among
 * `ints` or `floats` is a list. `name`, `domain` and `metadata` are the node's own.
 */
export function node(opType, input, output, options = {}) {
  const { ints = {}, floats = {}, strings = {}, tensors = {}, graphs = {}, ...own } = options;
  const { name, domain, metadata = {} } = own;
  const attribute = [
    ...mapNamed(floats, (f, name) =>
      Array.isArray(f) ? { name, type: 6, floats: f } : { name, type: 1, f },
    ),
    ...mapNamed(strings, (s, name) => ({ name, type: 3, s })),
    ...mapNamed(tensors, (t, name) => ({ name, type: 4, t: tensorProto(t) })),
    ...mapNamed(graphs, (g, name) => ({ name, type: 5, g: graphProto(g) })),
    ...mapNamed(ints, (i, name) =>
      Array.isArray(i) ? { name, type: 7, ints: i } : { name, type: 2, i },
    ),
  ];
  const metadataProps = mapNamed(metadata, (value, key) => ({ key, value }));
  return { opType, input, output: [output].flat(), attribute, name, domain, metadataProps };
}

function graphProto({ inputs = {}, weights = {}, nodes, outputs, declared = {} }) {
  return {
    name: "main",
    node: nodes,
    initializer: mapNamed(weights, tensorProto),
    input: mapNamed(inputs, valueProto),
    output: mapNamed(outputs, valueProto),
    valueInfo: mapNamed(declared, valueProto),
  };
}

/**
 * `inputs`, `weights`, `outputs` and the `declared` intermediates map names to tensors. A weight
 * may name an `external` file. `header` overrides fields of the model itself.
 */
export function encodeModel({ opset = 17, functions = [], header = {}, ...graph }) {
  return encode("Model", {
    irVersion: opset >= 21 ? 10 : 8,
    producerName: "tilescope",
    opsetImport: [{ domain: "", version: opset }],
    graph: graphProto(graph),
    functions,
    ...header,
  });
}

export const encodeTensor = (tensor, name) => encode("Tensor", tensorProto(tensor, name));

/** Writes a case in ONNX's test layout. Each data set holds `inputs` and `outputs` by name. */
export function writeCase(folder, model, dataSets) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(path.join(folder, "model.onnx"), encodeModel(model));
  for (const [number, { inputs, outputs }] of dataSets.entries()) {
    const dataSet = path.join(folder, `test_data_set_${number}`);
    mkdirSync(dataSet, { recursive: true });
    for (const [role, tensors] of Object.entries({ input: inputs, output: outputs })) {
      for (const [i, bytes] of mapNamed(tensors, encodeTensor).entries()) {
        writeFileSync(path.join(dataSet, `${role}_${i}.pb`), bytes);
      }
    }
  }
}
