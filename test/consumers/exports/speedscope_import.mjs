// Reads a file with speedscope's own importer, and prints as JSON what it makes of each function.
// Usage: speedscope_import.mjs RELEASE_FOLDER FILE
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { runInThisContext } from "node:vm";

/**
 * @typedef {{name: string, file?: string, line?: number,
 *            getSelfWeight(): number, getTotalWeight(): number}} Frame
 * @typedef {{getTotalWeight(): number, forEachFrame(visit: (frame: Frame) => void): void}} Profile
 * @typedef {(name: string, data: ArrayBufferLike) => Promise<{profiles: Profile[]}>} Importer
 */

const [folder, file] = process.argv.slice(2);
const bundle = readdirSync(folder).find((name) => /^speedscope-.*\.js$/.test(name)) ?? "";
const source = readFileSync(join(folder, bundle), "utf8");

// The package has only the whole application, which exports nothing. So its last statement, which
// draws the page, gives way to one that hands out the importer, and the page is a dummy.
const importer = /async function (\w+)\(\w,\w\)\{return\(await \w+\)\.importProfilesFromArrayBuffer/;
const name = importer.exec(source)?.[1];
const start = source.indexOf("(()=>{");
const end = source.lastIndexOf("console.log(`speedscope v");

/** @type {unknown} */
const dummy = new Proxy(() => {}, {
  get: (_, key) => (key === Symbol.toPrimitive ? () => "" : key === "hash" ? "" : dummy),
  apply: () => dummy,
});
Object.assign(globalThis, { window: dummy, document: dummy, matchMedia: dummy, self: globalThis });
console.log = () => {};

/** @type {Importer} */
const read = runInThisContext(`${source.slice(start, end)}return ${name}})()`);
const group = await read(basename(file), new Uint8Array(readFileSync(file)).buffer);
const profile = group.profiles[0];

/** @type {object[]} */
const frames = [];
profile.forEachFrame((frame) => {
  const { name, file, line } = frame;
  frames.push({ name, file, line, own: frame.getSelfWeight(), whole: frame.getTotalWeight() });
});
process.stdout.write(JSON.stringify({ total: profile.getTotalWeight(), frames }));
