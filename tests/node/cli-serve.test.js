// tilescope serve. Every request here goes to a server that the test itself started.

import { once } from "node:events";
import { get } from "node:http";
import { init, load, Session } from "tilescope";
import { expect, onTestFinished, test } from "vitest";
import { encodeModel, float32 } from "../../scripts/lib/onnx.mjs";
import { serve, tilescope } from "./support/cli.js";
import { folderWith } from "./support/folders.js";
import { batchModel, externalWeight, scaledAddGraph } from "./support/graphs.js";

async function started(args, files) {
  const server = await serve(args, { cwd: folderWith(files) });
  onTestFinished(server.stop);
  return { ...server, url: new URL(server.url) };
}

/** Unlike fetch, this sends the path and the Host header as they are written. */
async function rawStatus({ hostname, port }, path, headers) {
  const [response] = await once(get({ hostname, port, path, headers }), "response");
  response.resume();
  return response.statusCode;
}

test("serves the page and its script on loopback", async () => {
  const { url } = await started([]);
  expect([url.hostname, url.search]).toEqual(["127.0.0.1", ""]);
  const page = await fetch(url);
  expect(page.headers.get("content-type")).toMatch(/^text\/html/);
  const script = await fetch(new URL((await page.text()).match(/<script.* src="(.+?)"/)[1], url));
  expect(script.headers.get("content-type")).toMatch(/^text\/javascript/);
  expect((await fetch(url, { method: "HEAD" })).status).toBe(200);
  expect(await rawStatus(url, "/model")).toBe(404);
});

test("hands the page its model and the machine flags", async () => {
  const name = "my graph #1 & co.json";
  const { url } = await started([name, "--tiles=7", "--target=bow"], { [name]: scaledAddGraph() });
  expect(url.searchParams.get("model")).toBe(name);
  expect(JSON.parse(url.searchParams.get("session"))).toEqual({ tiles: 7, target: "bow" });
  expect(await (await fetch(new URL("model", url))).json()).toEqual(scaledAddGraph());
});

test("hands the page its IPUs and the contents of a target file", async () => {
  const target = { format: "tilescope-target", version: 1, name: "grid", exchange: "mesh" };
  const { url } = await started(["--ipus=4", "--target=grid.json"], { "grid.json": target });
  expect(JSON.parse(url.searchParams.get("session"))).toEqual({ ipus: 4, target });
});

test("folds graph flags and external data into one graph file", async () => {
  const { url } = await started(["m.onnx", "--dim=batch=1"], {
    "m.onnx": encodeModel(batchModel(externalWeight("w.bin"))),
    "w.bin": new Uint8Array(Float32Array.of(1, 10, 100).buffer),
  });
  await init();
  const session = new Session(load(await (await fetch(new URL("model", url))).text()));
  onTestFinished(() => session.dispose());
  expect([...session.run({ x: float32([1, 3], [1, 2, 3]) }).y.data]).toEqual([1, 20, 300]);
});

test("serves nothing else, and only to pages of this machine", async () => {
  const { url } = await started(["g.json"], { "g.json": scaledAddGraph(), "notes.txt": "private" });
  const outside = ["/../../package.json", "/..%2f..%2fpackage.json", "/assets/", "/%", "/model/.."];
  for (const path of ["/notes.txt", "/g.json", ...outside]) {
    expect(await rawStatus(url, path), path).toBe(404);
  }
  expect(await rawStatus(url, "/model", { host: "localhost.example" })).toBe(403);
  expect(await rawStatus(url, "/model", { host: `localhost:${url.port}` })).toBe(200);
  expect((await fetch(new URL("model", url), { method: "PUT", body: "" })).status).toBe(405);
});

test("--json prints the address, and a port in use is refused", async () => {
  const { url, output } = await started(["--json"]);
  expect(JSON.parse(output)).toEqual({ url: url.href });
  const { status, stderr } = await tilescope(["serve", "--port", url.port]);
  expect(stderr).toContain(`cannot listen on port ${url.port}: address already in use`);
  expect(status).toBe(2);
});
