// Writes dist/: the command as CommonJS, which starts faster, and the library as an ES module.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import process from "node:process";

function bundle(entry: string, output: string, format: "cjs" | "esm"): void {
  execFileSync(process.execPath, ["bundle", "--quiet", `--format=${format}`, `--output=${output}`, entry], {
    stdio: "inherit",
  });
}

bundle("tools/cli/main.ts", "dist/ops.cjs", "cjs");
writeFileSync("dist/ops.cjs", `#!/usr/bin/env node\n${readFileSync("dist/ops.cjs", "utf8")}`);
chmodSync("dist/ops.cjs", 0o755);
bundle("mod.ts", "dist/mod.mjs", "esm");
