// The packed package in other people's pages: a new Vite project, and a plain module script.

import { readdirSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { chromium } from "playwright-core";
import { build, createServer } from "vite";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { findChromium } from "../../scripts/lib/chromium.mjs";
import { fromRoot, root } from "../../scripts/lib/process.mjs";
import { serveSite } from "../../scripts/lib/site-server.mjs";
import { execute } from "../node/support/cli.js";
import { makeFolder, removeFolder } from "../node/support/scratch.js";

const JOB = `
  await init();
  const ir = new Ir();
  ir.mainGraph.with(() => output(ops.scaledAdd(input([2], "float32", { name: "x" }), constant([1, 1]), { a: 10 })));
  const session = new Session(ir, { tiles: 2 });
  const results = session.run({ x: { dtype: "float32", shape: [2], data: [1, 2] } });
  document.title = Object.values(results).map(({ data }) => data.join(" ")) + " " + session.profile().fits;`;
const NAMES = "{ constant, init, input, Ir, ops, output, Session }";

const FILES = {
  "index.html": '<!doctype html><script type="module" src="/main.ts"></script>',
  "main.ts": `import ${NAMES} from "tilescope";
    import { readTensors } from "tilescope/npz";
    ${JOB}
    export const misuses = () => [
      // @ts-expect-error
      new Session(ir, { numerics: "exact" }),
      // @ts-expect-error
      readTensors(new Uint8Array()).x?.values,
    ];`,
  "plain.html": `<!doctype html><script type="module">
    import ${NAMES} from "./node_modules/tilescope/js/dist/index.js";
    ${JOB}</script>`,
  "tsconfig.json": JSON.stringify({
    compilerOptions: {
      target: "es2023",
      module: "esnext",
      moduleResolution: "bundler",
      types: [],
      strict: true,
      noEmit: true,
    },
    files: ["main.ts"],
  }),
};

const project = makeFolder();
let browser;

async function succeed(cwd, command, ...args) {
  const { status, stdout, stderr } = await execute(command, args, { cwd });
  expect(status, stdout + stderr).toBe(0);
}

beforeAll(async () => {
  await succeed(root, "npm", "pack", "--ignore-scripts", "--pack-destination", project);
  const quietly = ["--no-audit", "--no-fund", "--prefer-offline"];
  await succeed(
    project,
    "npm",
    "install",
    "--prefix",
    project,
    ...quietly,
    `./${readdirSync(project)[0]}`,
  );
  for (const [name, text] of Object.entries(FILES)) writeFileSync(path.join(project, name), text);
  browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-quic"] });
});

afterAll(async () => {
  await browser?.close();
  removeFolder(project);
});

async function expectTheJobDone(url) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const failure = new Promise((_, reject) => page.on("pageerror", reject));
  await page.goto(url);
  await Promise.race([failure, page.waitForFunction(() => document.title !== "")]);
  expect(await page.title()).toBe("11 21 true");
}

async function serveFolder(folder) {
  const site = await serveSite({ read: (file) => readFile(path.join(project, folder, file)) });
  onTestFinished(site.close);
  return site.url;
}

const VITE = { root: project, configFile: false, logLevel: "error" };

test("its types check in a project that has no others", () =>
  succeed(project, process.execPath, fromRoot("node_modules", "typescript", "bin", "tsc")));

test("it runs under Vite's development server", async () => {
  const server = await createServer({ ...VITE, server: { host: "127.0.0.1", port: 0 } });
  onTestFinished(() => server.close());
  await server.listen();
  await expectTheJobDone(server.resolvedUrls.local[0]);
});

test("it runs from Vite's build", async () => {
  await build({ ...VITE, base: "./" });
  await expectTheJobDone(await serveFolder("dist"));
});

test("it runs from a plain module script", async () =>
  expectTheJobDone(`${await serveFolder(".")}plain.html`));
