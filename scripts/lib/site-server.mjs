// A plain file server on loopback, for the browser tests and the page's benchmark.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { fromRoot } from "./process.mjs";

/** The site must work from any sub-path, with no special headers. */
const FOLDER = "/some/folder/";
const TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export const readSiteFile = (file) => readFile(fromRoot("www", "dist", file));

/** Gives `{ url, close }`. `read` gives a file's bytes by its name. */
export async function serveSite({ read = readSiteFile, headers = {} } = {}) {
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const file = pathname.slice(FOLDER.length) || "index.html";
    const bytes = pathname.startsWith(FOLDER) && (await read(file).catch(() => false));
    const type = TYPES[path.extname(file)] ?? "application/octet-stream";
    response.writeHead(bytes ? 200 : 404, { "content-type": type, ...(bytes && headers) });
    response.end(bytes || "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}${FOLDER}`,
    close: () => server.close(),
  };
}
