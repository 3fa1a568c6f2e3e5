// The installed command. It runs the bundle from V8's compiled code for this command, which saves most of start-up.
import { accessSync, constants, readFileSync, renameSync, writeFileSync } from "node:fs";
import { Script } from "node:vm";

declare const __dirname: string;
/** Set by the build to a digest of the bundle, since V8 itself checks only its own version and the source's length. */
declare const BUILD: string;

const [first = "", second = ""] = process.argv.slice(2);
const name = first === "milestone" && /^(claim|list|)$/.test(second) ? `${first}-${second}` : first;
// Beside the bundle, where only whoever may change the program can write.
const cacheFile = `${__dirname}/.${/^[a-z-]{1,20}$/.test(name) ? name : "other"}.${BUILD}.${process.version}.cache`;

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    // A cache that is missing or can't be written only costs time.
    return undefined;
  }
}

const filename = `${__dirname}/cli.cjs`;
const cachedData = attempt(() => readFileSync(cacheFile));
const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) {
  // Only a command that did its work has compiled what the next one needs.
  process.on("exit", (code) =>
    code === 0 && !process.argv.includes("--help") && attempt(() => {
      accessSync(__dirname, constants.W_OK);
      writeFileSync(`${cacheFile}.${process.pid}`, script.createCachedData(), { flush: true });
      renameSync(`${cacheFile}.${process.pid}`, cacheFile);
    }));
}
script.runInThisContext()(require, __dirname);
