// Writes dist/: the command as CommonJS, which starts faster, and the library as an ES module.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { writeByRename } from "../src/system/files.ts";
import { pageFiles } from "./board/page_files.ts";
import { COMMANDS } from "./cli/commands.ts";

/** The commands that are called most often get a bundle each, since loading grows with a bundle's size. */
const HOT: Record<string, string> = {
  context: "context",
  check: "check",
  milestone: "milestone/show",
  "milestone claim": "milestone/claim",
  "milestone list": "milestone/list",
  "milestone sync": "milestone/sync",
  hook: "hook",
};

/** Modules that are imported late and get a file of their own, since only one command or one kind of agent needs each. */
const APART: Record<string, string> = { acp_sdk: "acp", mcp_sdk: "mcp", page_files: "board" };
const SDKS = { acp: "src/agents/acp_sdk.ts", mcp: "tools/mcp/mcp_sdk.ts" };

async function bundle(entry: string, ...flags: string[]): Promise<string> {
  return (await promisify(execFile)(process.execPath, ["bundle", "--quiet", ...flags, entry], { maxBuffer: 2 ** 28 }))
    .stdout;
}

/** A bundle in which the expression that `load` gives for a file takes the place of importing its module. */
async function withoutLate(entry: string, load: (file: string) => string, ...flags: string[]): Promise<string> {
  const code = await bundle(entry, ...Object.keys(APART).map((name) => `--external=*/${name}.ts`), ...flags);
  return code.replace(/import\("[^"]*\/(\w+)\.ts"\)/g, (_, name) => load(`"./${APART[name]}.cjs"`));
}

/** A bundle as the launcher runs it: one function, in ASCII, which loads without being decoded. */
async function script(entry: string): Promise<string> {
  const code = await withoutLate(entry, (file) => `require(${file})`, "--format=cjs", "--minify");
  // Such a script can't `import()`. The one that is left is in the text of tools/ops.js.
  if (/import\("node:(?!module")/.test(code)) {
    throw new Error("import a built-in statically, from a module that is itself imported late");
  }
  const escaped = code.replace(/[^\0-\x7f]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return `(function (require, __dirname, BUILD) {"use strict";${escaped}\n})`;
}

function hotScript(name: string, module: string): Promise<string> {
  const entry = `dist/${bundleOf(name)}.entry.ts`;
  const commands = `{ "${name}": { summary: "", load: () => Promise.resolve({ command }) } }`;
  const imports =
    `import { command } from "../tools/cli/commands/${module}.ts"; import { runCli } from "../tools/cli/run_cli.ts";`;
  writeFileSync(entry, `${imports} runCli(process.argv.slice(2), ${commands});`);
  return script(entry).finally(() => rmSync(entry));
}

function bundleOf(name: string): string {
  return name in HOT ? name.replace(" ", "-") : "cli";
}

mkdirSync("dist", { recursive: true });
// Alone and first: on a new machine it installs the bundler, which several processes can't do at once.
const launcher = await bundle("tools/cli/launch.ts", "--format=cjs");
const scripts = await Promise.all([
  script("tools/cli/main.ts").then((code) => ["cli", code] as const),
  ...Object.entries(HOT).map(async ([name, module]) => [bundleOf(name), await hotScript(name, module)] as const),
]);
const sdks = await Promise.all(
  Object.entries(SDKS).map(async ([name, entry]) => [name, await bundle(entry, "--format=cjs", "--minify")] as const),
);
const constants = {
  BUILD: createHash("sha256").update([...scripts, ...sdks].join()).digest("hex").slice(0, 12),
  BUNDLES: Object.fromEntries(Object.keys(COMMANDS).map((name) => [name, bundleOf(name)])),
};
const library = (await withoutLate("mod.ts", (file) => `(await import(${file})).default`, "--format=esm"))
  // The bundler names each library by its place in the builder's cache.
  .replace(/^(\/\/ | {2}").*\/npm\/[^/]+\//gm, "$1");
const page = await pageFiles();

// A command may be running from here meanwhile.
for (const name of readdirSync("dist").filter((name) => name.includes(".cache") && !name.includes(constants.BUILD))) {
  rmSync(`dist/${name}`, { force: true });
}
for (const [name, code] of [...scripts, ...sdks]) writeByRename(`dist/${name}.cjs`, code);
writeByRename(
  "dist/ops.cjs",
  `#!/usr/bin/env node\nconst { BUILD, BUNDLES } = ${JSON.stringify(constants)};\n${launcher}`,
  { mode: 0o755 },
);
writeByRename("dist/board.cjs", `exports.pageFiles = () => (${JSON.stringify(page)});`);
writeByRename("dist/mod.mjs", `const BUILD = "${constants.BUILD}";\n${library}`);
