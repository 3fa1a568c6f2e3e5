// Runs the real loop on a scratch copy of examples/shop, with a scripted agent: no key and no model.
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { shellWord } from "../src/text/plain.ts";

const scratch = mkdtempSync(join(tmpdir(), "autobuild-demo-"));
const [shop, bin] = [join(scratch, "shop"), join(scratch, "bin")];
const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

cpSync(here("shop"), shop, { recursive: true });
cpSync(here("../dist"), join(scratch, "dist"), { recursive: true });
mkdirSync(bin);
// Worktrees and snapshots go into the scratch folder too, so the demo leaves nothing in your home.
const launcher = `#!/bin/sh
export XDG_STATE_HOME=${shellWord(join(scratch, "state"))} MILESTONE_CENTRAL_ROOT=${shellWord(join(scratch, "memory"))}
exec node ${shellWord(join(scratch, "dist", "ops.cjs"))} "$@"
`;
writeFileSync(join(bin, "ops"), launcher, { mode: 0o755 });

function run(command: string, expected = 0): void {
  const env = { ...process.env, PATH: `${bin}:${process.env.PATH}` };
  const { status } = spawnSync("sh", ["-c", command], { cwd: shop, env, stdio: "inherit" });
  if (status === expected) return;
  console.error(
    `\nThe demo expected exit ${expected} from \`${command}\`, and got ${status}. Its files are in ${shop}`,
  );
  process.exit(1);
}

function show(comment: string, command: string, expected?: number): void {
  console.log(`\n# ${comment}\n$ ${command}`);
  run(command, expected);
}

run("git init -q -b main && git config user.name Demo && git config user.email demo@example.com");
run("git add -A && git -c commit.gpgSign=false commit -qm 'Start the shop' --no-verify");

show("Build the admin line. The first attempt fails the tests, and is retried.", "ops autobuild admin");
show("Its next milestone waits until a person opens the checkpoint: exit 3.", "ops autobuild admin", 3);
show("The web line goes on meanwhile.", "ops autobuild web --max 1");
show("The plain question names the file that halts admin.", "ops context --line web");

console.log(`
# To go on:
cd ${shellWord(shop)}
export PATH=${shellWord(bin)}:$PATH
ops review order-export --diff
ops accept order-export
ops autobuild --all`);
