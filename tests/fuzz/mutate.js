// Damage to a file: to its bytes, or to its parts while the syntax stays sound.

import protobuf from "protobufjs";

/** Around the widths of integers, and the engine's limits. */
export const EDGES = [16, 31, 32, 33, 40, 53, 63].flatMap((bits) => [
  2 ** bits - 1,
  2 ** bits,
  -(2 ** bits),
]);

export const anyInteger = (dice) => (dice.chance(0.75) ? dice.int(-3, 9) : dice.pick(EDGES));

export function mutateBytes(dice, bytes) {
  let copy = Buffer.from(bytes);
  for (let left = dice.int(1, 3); left > 0 && copy.length > 0; left--) {
    // Headers come first, and decide the most.
    const place = () => dice.int(0, Math.min(copy.length, dice.pick([128, Infinity])) - 1);
    const [at, from, length] = [place(), place(), dice.int(1, 8)];
    const splice = (part, removed) =>
      Buffer.concat([copy.subarray(0, at), part, copy.subarray(at + removed)]);
    copy = dice.pick([
      () => splice(Buffer.of(dice.pick([0, 1, 0x7f, 0x80, 0xff, dice.int(0, 255)])), 1),
      () => splice(Buffer.of(copy[at] ^ (1 << dice.int(0, 7))), 1),
      () => splice(copy.subarray(from, from + length), dice.pick([0, length])),
      () => splice(Buffer.from(String(anyInteger(dice))), 1),
      () => splice(Buffer.alloc(4, 0xff), 4),
      () => splice(Buffer.of(), length),
      () => (dice.chance(0.3) ? copy.subarray(0, at) : copy),
    ])();
  }
  return copy;
}

/** Each value of a tree, as its holder and its key. Of long lists of data only the start counts. */
function placesIn(holder) {
  const keys = Object.keys(holder).slice(0, typeof holder[0] === "number" ? 6 : undefined);
  return keys.flatMap((key) => {
    const value = holder[key];
    const hasParts = Array.isArray(value) || value?.constructor === Object;
    return [[holder, key], ...(hasParts ? placesIn(value) : [])];
  });
}

const ODD_VALUES = [
  null,
  true,
  "",
  "__proto__",
  "NaN",
  0.5,
  1e300,
  -0,
  [],
  {},
  [[]],
  [0, 0, 0],
  "😀\n",
];

export function mutateJson(dice, document) {
  const copy = structuredClone(document);
  for (let left = dice.pick([1, 1, 2, 3]); left > 0; left--) {
    const places = placesIn(copy);
    if (places.length === 0) break;
    const numbers = places.filter(
      ([holder, key]) => typeof holder[key] === "number" && key !== "version",
    );
    const [holder, key] = dice.pick(numbers.length > 0 && dice.chance(0.5) ? numbers : places);
    const value = holder[key];
    const kin = places.filter(([other, name]) =>
      dice.chance(0.5) ? name === key : typeof other[name] === typeof value,
    );
    const [source, name] = dice.pick(kin.length > 0 ? kin : places);
    if (typeof value === "number" && dice.chance(0.8)) holder[key] = anyInteger(dice);
    else if (dice.chance(0.6)) holder[key] = structuredClone(source[name]);
    else if (dice.chance(0.3)) holder[key] = structuredClone(dice.pick(ODD_VALUES));
    else if (!Array.isArray(holder)) delete holder[key];
    else holder.splice(Number(key), 1, ...dice.pick([[], [value, structuredClone(value)]]));
  }
  return copy;
}

const [VARINT, DELIMITED] = [0, 2];

/** A protobuf message with no schema: bytes that read as a message are taken for one. */
function fieldsOf(bytes) {
  const [reader, fields] = [protobuf.Reader.create(bytes), []];
  try {
    while (reader.pos < reader.len) {
      const tag = reader.uint32();
      const type = tag & 7;
      if (tag < 8 || tag >= 8 * 26 || ![0, 1, 2, 5].includes(type)) return undefined;
      const start = reader.pos;
      if (type === DELIMITED) {
        const body = Buffer.from(reader.bytes());
        const isText = /^[ -~]*$/.test(body.toString("latin1"));
        fields.push({ tag, body, isText, fields: isText ? undefined : fieldsOf(body) });
      } else {
        reader.skipType(type);
        fields.push({ tag, body: bytes.subarray(start, reader.pos) });
      }
    }
    return fields;
  } catch {
    return undefined;
  }
}

function encodeFields(fields) {
  const varint = (value) => protobuf.Writer.create().uint32(value).finish();
  return Buffer.concat(
    fields.flatMap((field) => {
      const body = field.fields ? encodeFields(field.fields) : field.body;
      return [
        varint(field.tag),
        ...((field.tag & 7) === DELIMITED ? [varint(body.length)] : []),
        body,
      ];
    }),
  );
}

/** `donor` is another message, whose names and parts may be grafted on. */
export function mutateProtobuf(dice, bytes, donor) {
  const all = (fields) => fields.flatMap((field) => [[fields, field], ...all(field.fields ?? [])]);
  const root = fieldsOf(Buffer.from(bytes));
  for (let left = dice.pick([1, 1, 2, 3]); left > 0 && root.length > 0; left--) {
    const places = all(root);
    const numbers = places.filter(([, { tag }]) => (tag & 7) === VARINT);
    const [siblings, field] = dice.pick(numbers.length > 0 && dice.chance(0.5) ? numbers : places);
    const kin = [...all(fieldsOf(encodeFields(root))), ...all(fieldsOf(Buffer.from(donor)))].filter(
      ([, { tag, isText }]) => tag === field.tag && isText === field.isText,
    );
    const graft = dice.pick(kin)?.[1] ?? field;
    const at = siblings.indexOf(field);
    if (dice.chance(0.25)) siblings.splice(at, 1, ...dice.pick([[], [field, graft]]));
    else if ((field.tag & 7) === VARINT) {
      const value = dice.chance(0.3) ? dice.int(1, 25) : anyInteger(dice);
      field.body = protobuf.Writer.create().int64(value).finish();
    } else siblings[at] = graft;
  }
  return encodeFields(root);
}
