// Past each of the page's limits comes a refusal, before the memory is spent.

import "./support/globals.js";
import { truncateSync } from "node:fs";
import path from "node:path";
import { deflateRawSync, constants as zlib } from "node:zlib";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { keptInFloat32 } from "../../www/src/document/float16.ts";
import { unzip } from "../../www/src/engine/archives.ts";
import { bytesIn } from "../../www/src/engine/blobs.ts";
import { checkGraph } from "../../www/src/engine/data.ts";
import { readLink } from "../../www/src/engine/link.ts";
import { readText, readWork } from "../../www/src/engine/outside.ts";
import { folderWith } from "../node/support/folders.js";
import { setUpBrowser } from "./support/browser.js";
import { textOf } from "./support/playground.js";
import { graphFile } from "./support/reference.js";
import { fragmentOf } from "./support/samples.js";

const visit = setUpBrowser();

const x = { name: "x", kind: "input", dtype: "float32", shape: [2] };
const small = graphFile({ tensors: [x], outputs: ["x"], session: { tiles: 2 } });
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const withDeepUi = (depth) =>
  JSON.stringify({ ...small, ui: { deep: "@" } }).replace('"@"', nested(depth));
const linkTo = (graph) => fragmentOf(JSON.stringify({ graph }));

/** A deflate stream of so many MiB of zeros, made without holding them. */
function bomb(mebibytes) {
  const piece = deflateRawSync(Buffer.alloc(2 ** 20), { finishFlush: zlib.Z_FULL_FLUSH });
  return Buffer.concat([...Array(mebibytes).fill(piece), deflateRawSync("")]);
}
const bombLink = `v1.${Buffer.concat([Buffer.of(0x78, 0x9c), bomb(600), Buffer.alloc(4)]).toString("base64url")}`;

/** An archive of one file that is packed as `packed`, and claims to unpack to `size` bytes. */
function archiveClaiming(size, packed) {
  const archive = Buffer.from(zipSync({ "graph.json": packed }, { level: 0 }));
  const entry = archive.lastIndexOf("PK\x01\x02", undefined, "latin1");
  archive.writeUInt16LE(8, entry + 10);
  archive.writeUInt32LE(size, entry + 24);
  return archive;
}

/** What `action` gives or throws, which must take neither long nor much memory. */
function promptly(action) {
  const [before, { maxRSS }] = [process.cpuUsage(), process.resourceUsage()];
  try {
    return action();
  } finally {
    expect(process.cpuUsage(before).user / 1e6, "seconds of work").toBeLessThan(2);
    expect((process.resourceUsage().maxRSS - maxRSS) / 1024, "MiB more").toBeLessThan(200);
  }
}

const expectRefusal = (action, message) => expect(() => promptly(action)).toThrow(message);

test("a link is refused for its length, for what it inflates to, and for its nesting", () => {
  expectRefusal(() => readLink(`v1.${"A".repeat(1e6)}`), /may have 1,000,000 characters/);
  expectRefusal(() => readLink(bombLink), /unpacks to more than a link may hold, 4 MiB/);
  expectRefusal(() => readLink(fragmentOf(nested(2e6))), /nested more than 100 levels/);
  const padded = (bytes) => fragmentOf(JSON.stringify({ graph: small }).padEnd(bytes));
  expect(readLink(padded(2 ** 22)).graph).toMatchObject(small);
  expectRefusal(() => readLink(padded(2 ** 22 + 1)), /4 MiB/);
});

test("nesting is limited in saved work and in typed text, and brackets in names do not count", () => {
  const work = (depth) => ({ version: 1, graph: JSON.parse(withDeepUi(depth)) });
  expect(readWork(work(98))).toMatchObject(small);
  expectRefusal(() => readWork(work(99)), /nested more than 100 levels/);
  expect(readText(withDeepUi(1e5), new Map()).problems).toMatchObject([{ code: "too_large" }]);
  const title = `\\"${"[".repeat(200)}`;
  expect(readLink(linkTo({ ...small, ui: { title } })).graph.ui.title).toBe(title);
});

test("an archive is refused for what it claims, for a false claim, and for damage", () => {
  const open = (bytes) => () => unzip(new Blob([bytes]));
  expectRefusal(open(archiveClaiming(900 * 2 ** 20, bomb(900))), /unpacks to 900 MiB/);
  expectRefusal(open(archiveClaiming(2 ** 32 - 2, bomb(1))), /may hold 64 MiB/);
  expectRefusal(open(archiveClaiming(100, bomb(4000))), /damaged/);
  for (const level of [0, 6]) {
    const files = {
      "a/名前.bin": Uint8Array.from({ length: 9000 }, (_, at) => at),
      "__MACOSX/._a": Uint8Array.of(1),
    };
    const archive = zipSync(files, { level });
    const [file, ...others] = open(archive)();
    expect([file.name, bytesIn(file), others]).toEqual(["a/名前.bin", files["a/名前.bin"], []]);
    archive[100] ^= 1;
    expectRefusal(open(archive), /damaged/);
  }
});

test("a small link cannot make the page generate gigabytes, or list a scope without end", () => {
  const names = Array.from({ length: 1000 }, (_, at) => `w${at}`);
  const tensors = names.map((name) => ({ ...x, name, kind: "variable", shape: [2 ** 22] }));
  const data = Object.fromEntries(names.map((name, seed) => [name, { kind: "normal", seed }]));
  const { graph } = readLink(linkTo(graphFile({ tensors, outputs: ["w0"], ui: { data } })));
  expect(promptly(() => checkGraph(graph)).problems).toMatchObject([
    { code: "too_large", message: expect.stringMatching(/at most 256 MiB.*15\.6 GiB/) },
  ]);

  const ops = [{ op: "abs", name: "abs", scope: "a/".repeat(1e6) }];
  expect(promptly(() => keptInFloat32({ ops, ui: { float16: { keep: ["a/a"] } } }))).toEqual([
    "a/a",
  ]);
});

test("the page refuses what is past a limit, and the work stays", async () => {
  const ui = await visit();
  await ui.type("Tiles", "8");
  const work = await ui.save();
  // Files with a hole, which take no room on the disk.
  const sparse = {
    "huge.onnx": [2 ** 31 + 1, /must be smaller than 2 GiB/],
    "huge.json": [2 ** 30, /must be smaller than 512 MiB/],
    "huge.npy": [2 ** 32, /must be smaller than 2 GiB, found 4294967296 bytes/],
    "huge.mjs": [2 ** 22, /A script may have 2 MiB/],
  };
  const folder = folderWith({
    "huge.onnx": "\b",
    "huge.json": "{ ",
    "huge.npy": "",
    "huge.mjs": "",
  });
  for (const [name, [size, cause]] of Object.entries(sparse)) {
    truncateSync(path.join(folder, name), size);
    await ui.page.locator("input[type=file]").first().setInputFiles(path.join(folder, name));
    await textOf(ui.alert).toMatch(new RegExp(`${name}.*${cause.source}`));
  }
  for (const [name, contents, cause] of [
    ["deep.json", withDeepUi(1e6), /100/],
    ["bomb.zip", archiveClaiming(900 * 2 ** 20, bomb(900)), /900 MiB/],
    ["target.json", '{ "format": "tilescope-target" }'.padEnd(2 ** 17), /may have 64 KiB/],
  ]) {
    await ui.chooseFiles({ [name]: contents });
    await textOf(ui.alert).toMatch(new RegExp(`${name}.*${cause.source}`));
  }
  const follow = (fragment) => ui.page.goto(new URL(`#${fragment}`, ui.page.url()).href);
  await follow(bombLink);
  await textOf(ui.alert).toMatch(/Could not open the link.*4 MiB/);
  expect(await ui.save()).toBe(work);
  await textOf(ui.problems).toBe("Problems 0");

  // Its tiles hold a few bytes, and its stream a gigabyte.
  await follow(
    linkTo({
      ...small,
      streams: [{ name: "feed", kind: "h2d", dtype: "float32", shape: [256] }],
      num_host_transfers: 2 ** 20,
      ops: [{ op: "host_load", attrs: { stream: "feed" }, outputs: ["y"] }],
    }),
  );
  await textOf(ui.verdict).toMatch(/^Fits.*the graph is large; press Run/);
});
