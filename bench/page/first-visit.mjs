// From the address to the first verdict, beside onnxruntime-web's way to the same graph's result.

import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { encodeModel, float32, node } from "../../scripts/lib/onnx.mjs";
import { fromRoot } from "../../scripts/lib/process.mjs";
import { readSiteFile, serveSite } from "../../scripts/lib/site-server.mjs";
import { median, visit } from "./visit.mjs";

const VISITS = 5;
const SHAPE = [2, 8, 16, 16];

const PEER_FILES = {
  "index.html": `<link rel="icon" href="data:,"><script type="module">
    import { env, InferenceSession, Tensor } from "./ort.wasm.bundle.min.mjs";
    env.wasm.numThreads = 1;
    const session = await InferenceSession.create("./model.onnx");
    await session.run({ x: new Tensor(new Float32Array(${SHAPE.join("*")}), [${SHAPE}]) });
    document.body.innerHTML = '<p aria-label="Verdict">Fits</p>';
  </script><body>`,
  "model.onnx": encodeModel({
    opset: 21,
    inputs: { x: float32(SHAPE) },
    weights: { scale: float32([8], Array(8).fill(1)), bias: float32([8], Array(8).fill(0)) },
    nodes: [node("GroupNormalization", ["x", "scale", "bias"], "y", { ints: { num_groups: 2 } })],
    outputs: { y: float32(SHAPE) },
  }),
};

const readPeerFile = async (file) =>
  PEER_FILES[file] ?? readFile(fromRoot("node_modules", "onnxruntime-web", "dist", file));

/** A server that sends files gzipped, and a function that times one first visit to it. */
async function host(read) {
  const packed = new Map();
  let sent = 0;
  const site = await serveSite({
    headers: { "content-encoding": "gzip" },
    async read(file) {
      if (!packed.has(file)) packed.set(file, gzipSync(await read(file)));
      sent += packed.get(file).length;
      return packed.get(file);
    },
  });
  const time = () => {
    sent = 0;
    return visit(site.url, async (page) => {
      const ms = await page.evaluate(() => window.probes.firstVerdict);
      return { ms, bytes: sent };
    });
  };
  // This visit pays for the compression.
  await time();
  return { time, close: site.close };
}

/** Ours and the peer's: the median time, and the most bytes that were sent by then. */
export async function measureFirstVisit() {
  const hosts = [await host(readSiteFile), await host(readPeerFile)];
  const visits = hosts.map(() => []);
  for (let round = 0; round < VISITS; round++) {
    for (const [i, { time }] of hosts.entries()) visits[i].push(await time());
  }
  for (const { close } of hosts) close();
  return visits.map((all) => ({
    ms: median(all.map(({ ms }) => ms)),
    bytes: Math.max(...all.map(({ bytes }) => bytes)),
  }));
}
