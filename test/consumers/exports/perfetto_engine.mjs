// Runs the trace processor of Perfetto's viewer, which expects to be a web worker. Its requests
// come from stdin, and its replies go to stdout.
// Usage: perfetto_engine.mjs VIEWER_FOLDER
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { runInThisContext } from "node:vm";

const folder = process.argv[2];
const requests = await buffer(process.stdin);

/** @typedef {(message: {data: unknown}) => void} Handler */
/** @type {{location: {href: string}, onmessage?: Handler}} */
const worker = { location: { href: "" } };
/** @type {{postMessage: (reply: Uint8Array) => unknown, onmessage?: Handler}} */
const port = { postMessage: (reply) => process.stdout.write(reply) };

Object.assign(globalThis, {
  self: worker,
  importScripts: () => {},
  XMLHttpRequest: class {
    response = readFileSync(join(folder, "trace_processor.wasm"));
    open() {}
    send() {}
  },
});
runInThisContext(readFileSync(join(folder, "engine_bundle.js"), "utf8"));

// The engine does not say when it is ready, but then nothing else is left to do.
process.once("beforeExit", () => {
  worker.onmessage?.({ data: port });
  port.onmessage?.({ data: requests });
});
