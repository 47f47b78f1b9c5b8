// A web server for this machine alone. It answers from a fixed table of routes, so no request is
// ever turned into a path on disk.

import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { CliError, systemReason } from "./failure.js";

const LOOPBACK = "127.0.0.1";
export const USUAL_PORT = 1472;

/** A page elsewhere can point its own host name at 127.0.0.1; its requests then carry that name. */
const LOCAL_HOST_HEADER = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const CONTENT_TYPES: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".json": "application/json",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
  ".woff2": "font/woff2",
};

/** URL paths and their bytes. */
type Routes = Map<string, Uint8Array>;

/** Read at once, so that a rebuild cannot pull files from under an open page. */
export function readSite(folder: string): Routes {
  if (!existsSync(path.join(folder, "index.html"))) {
    throw new CliError("missing_data", `no playground in ${folder}; build it with: npm run build`);
  }
  const routes: Routes = new Map();
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
    const file = path.join(folder, name);
    if (!statSync(file).isFile()) continue;
    routes.set(encodeURI(`/${name.replaceAll(path.sep, "/")}`), readFileSync(file));
  }
  return routes;
}

function respond(routes: Routes, request: IncomingMessage, response: ServerResponse): void {
  const send = (status: number, type: string, body: Uint8Array | string) => {
    response.writeHead(status, {
      Allow: "GET, HEAD",
      "Cache-Control": "no-store",
      "Content-Length": Buffer.byteLength(body),
      "Content-Type": type,
      "Cross-Origin-Resource-Policy": "same-origin",
      "X-Content-Type-Options": "nosniff",
    });
    response.end(body);
  };
  const refuse = (status: number, reason: string) => send(status, "text/plain", `${reason}\n`);

  const [asked = "/"] = (request.url ?? "/").split("?");
  const route = asked === "/" ? "/index.html" : asked;
  const body = routes.get(route);
  if (!LOCAL_HOST_HEADER.test(request.headers.host ?? "")) {
    refuse(403, `Open this page at ${LOOPBACK} or localhost.`);
  } else if (request.method !== "GET" && request.method !== "HEAD") {
    refuse(405, "Only GET and HEAD are allowed.");
  } else if (body === undefined) {
    refuse(404, "Not found.");
  } else {
    send(200, CONTENT_TYPES[path.extname(route)] ?? "application/octet-stream", body);
  }
}

/** With no port given it tries the usual one, where browsers keep saved work, then any free one. */
export async function listen(routes: Routes, port?: number): Promise<URL> {
  const server = createServer((request, response) => respond(routes, request, response));
  try {
    await once(server.listen(port ?? USUAL_PORT, LOOPBACK), "listening");
  } catch (error) {
    if (port === undefined) return listen(routes, 0);
    throw new CliError("invalid_option", `cannot listen on port ${port}: ${systemReason(error)}`);
  }
  return new URL(`http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`);
}
