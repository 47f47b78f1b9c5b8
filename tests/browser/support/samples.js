// Links and saved work as the page stores them, and the samples of each.

import { readFileSync } from "node:fs";
import { deflateSync, inflateSync } from "node:zlib";

const read = (name) => readFileSync(new URL(`../samples/${name}`, import.meta.url), "utf8");

export const SAMPLE_LINK = read("link-v1.txt").trim();

/** The records of the page's storage, by key. `{ $blob }` is a Blob in base64, and `{ $map }` a Map. */
export const SAMPLE_RECORDS = JSON.parse(read("work-v1.json"));

/** A record as storage holds it. It also runs in the page, from its text. */
export const revived = (text) =>
  JSON.parse(text, (_, value) => {
    if (value?.$map) return new Map(value.$map);
    if (!value?.$blob) return value;
    return new Blob([Uint8Array.from(atob(value.$blob), (letter) => letter.charCodeAt(0))]);
  });

export const fragmentOf = (text) => `v1.${deflateSync(text).toString("base64url")}`;

export const packedIn = (link) => Buffer.from(link.split("v1.")[1], "base64url");

export const contentOf = (link) => JSON.parse(inflateSync(packedIn(link)));
