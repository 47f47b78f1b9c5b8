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

/**
 * A server that sends files gzipped, and a function that times one first visit to it, up to each
 * of the probes named in `moments`.
 */
async function host(read, moments) {
  const packed = new Map();
  let sent = [];
  const site = await serveSite({
    headers: { "content-encoding": "gzip" },
    async read(file) {
      const askedAt = Date.now();
      if (!packed.has(file)) packed.set(file, gzipSync(await read(file)));
      sent.push({ file, askedAt });
      return packed.get(file);
    },
  });
  const bytesOf = (files) => files.reduce((sum, { file }) => sum + packed.get(file).length, 0);
  async function reach(page, moment) {
    const ms = await page.evaluate((name) => window.probes[name], moment);
    const reachedAt = ms + (await page.evaluate(() => performance.timeOrigin));
    const files = sent.filter(({ askedAt }) => askedAt < Math.floor(reachedAt));
    const engines = files.filter(({ file }) => file.endsWith(".wasm"));
    return { ms, bytes: bytesOf(files), engineBytes: bytesOf(engines) };
  }
  const time = () => {
    sent = [];
    return visit(site.url, (page) => Promise.all(moments.map((moment) => reach(page, moment))));
  };
  // This visit pays for the compression.
  await time();
  return { time, close: site.close };
}

/**
 * Our verdict, our views and the peer's result: the median time, and the most bytes that were
 * asked for by then.
 */
export async function measureFirstVisit() {
  const hosts = [
    await host(readSiteFile, ["firstVerdict", "firstViews"]),
    await host(readPeerFile, ["firstVerdict"]),
  ];
  const rounds = [];
  while (rounds.length < VISITS) {
    const moments = [];
    for (const { time } of hosts) moments.push(...(await time()));
    rounds.push(moments);
  }
  for (const { close } of hosts) close();
  return rounds[0].map((_, moment) => {
    const all = (figure) => rounds.map((round) => round[moment][figure]);
    const most = (figure) => Math.max(...all(figure));
    return { ms: median(all("ms")), bytes: most("bytes"), engineBytes: most("engineBytes") };
  });
}
