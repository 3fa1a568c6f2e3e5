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
const filename = `${__dirname}/${BUNDLES[name ?? ""] ?? "cli"}.cjs`;
// Beside the bundle, where only whoever may change the program can write.
const cacheFile = `${__dirname}/.${name?.replace(" ", "-") ?? "help"}.${BUILD}.${process.version}.cache`;

const cachedData = attempt(() => readFileSync(cacheFile));
const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) {
  process.once("exit", (code) =>
    // Only a command that did its work has compiled what the next one needs.
    code === 0 && attempt(() => {
      accessSync(__dirname, constants.W_OK);
      writeFileSync(`${cacheFile}.${process.pid}`, script.createCachedData(), { flush: true });
      renameSync(`${cacheFile}.${process.pid}`, cacheFile);
    }));
}
script.runInThisContext()(require, __dirname, BUILD);
