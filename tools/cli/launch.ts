// The installed command. It runs the smallest bundle that will do, from V8's compiled code, which saves most of start-up.
import { accessSync, constants, readFileSync, renameSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

declare const __dirname: string;
/** Set by the build: the bundle that holds each command. */
declare const BUNDLES: Record<string, string>;
/** Set by the build to a digest of the bundles, since V8 itself checks only its own version and the source's length. */
declare const BUILD: string;

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    // A cache that is missing or can't be written only costs time.
    return undefined;
  }
}

const args = process.argv.slice(2);
const asksForHelp = args.includes("--help") || args.includes("-h");
const name = asksForHelp
  ? undefined
  : [`${args[0]} ${args[1]}`, `${args[0]}`].find((name) => Object.hasOwn(BUNDLES, name));

/** Gives the function that a file's text is, once `wrap` has made it one. */
function compiled(file: string, cacheName: string, wrap: (filename: string) => string): (...args: unknown[]) => void {
  // Beside the bundle, where only whoever may change the program can write.
  const [filename, cacheFile] = [
    `${__dirname}/${file}`,
    `${__dirname}/.${cacheName}.${BUILD}.${process.version}.cache`,
  ];
  const cachedData = attempt(() => readFileSync(cacheFile));
  const script = new Script(wrap(filename), { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) {
    process.once("exit", (code) =>
      // Only a command that did its work has compiled what the next one needs.
      code === 0 && attempt(() => {
        accessSync(__dirname, constants.W_OK);
        writeFileSync(`${cacheFile}.${process.pid}`, script.createCachedData(), { flush: true });
        renameSync(`${cacheFile}.${process.pid}`, cacheFile);
      }));
  }
  return script.runInThisContext();
}

/** An agent waits for the MCP server at the start of each conversation, so its SDK is run in the same way. */
function load(id: string): unknown {
  if (id !== "./mcp.cjs") return require(id);
  const loaded = { exports: {} };
  compiled(id, "mcp-sdk", (file) => `(function (require, module) {${readFileSync(file, "utf8")}\n})`)(require, loaded);
  return loaded.exports;
}

const cacheName = name?.replace(" ", "-") ?? "help";
compiled(`${BUNDLES[name ?? ""] ?? "cli"}.cjs`, cacheName, (file) => readFileSync(file, "latin1"))(
  load,
  __dirname,
  BUILD,
);
