// Writes dist/: the command as CommonJS, which starts faster, and the library as an ES module with its types.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";

function bundle(entry: string, ...flags: string[]): string {
  return execFileSync(process.execPath, ["bundle", "--quiet", ...flags, entry], {
    encoding: "utf8",
    maxBuffer: 2 ** 28,
    stdio: ["ignore", "pipe", "inherit"],
  });
}

/** Plain ASCII loads without being decoded. The bundler escapes strings itself, but not regular expressions. */
function ascii(code: string): string {
  return code.replace(/[^\0-\x7f]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

const command = ascii(
  `(function (require, __dirname) {"use strict";${bundle("tools/cli/main.ts", "--format=cjs", "--minify")}\n})`,
);
// The launcher's script can't `import()`. The one that is left is in the text of tools/ops.js.
if (/import\("node:(?!module")/.test(command)) {
  throw new Error("import a built-in statically, from a module that is itself imported late");
}
const build = createHash("sha256").update(command).digest("hex").slice(0, 12);
const launcher = `#!/usr/bin/env node\nconst BUILD = "${build}";\n${bundle("tools/cli/launch.ts", "--format=cjs")}`;

mkdirSync("dist", { recursive: true });
for (const name of readdirSync("dist").filter((name) => name.includes(".cache"))) rmSync(`dist/${name}`);
writeFileSync("dist/cli.cjs", command);
writeFileSync("dist/ops.cjs", launcher, { mode: 0o755 });
writeFileSync("dist/mod.mjs", bundle("mod.ts", "--format=esm"));
