import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { COMMANDS } from "../../tools/cli/commands.ts";
import { BUNDLE, independent, milestone, NODE, REPOSITORY, scenario } from "../support/scratch.ts";

scenario("every command has help with an example and --json, and refuses an unknown option", async (scratch) => {
  const folder = scratch.folderAt("empty");
  for (const name of Object.keys(COMMANDS)) {
    const { stdout } = await folder.ops(`${name} --help`);
    assert.match(stdout, /Usage: ops [^]*--json[^]*Example:\n {2}.*ops /, name);
    assert.doesNotMatch(stdout, /hito|apruebo/, name);
    await folder.ops(`${name} --no-such-option`, { exit: 2 });
  }
  assert.equal(
    (await folder.ops("--version")).stdout.trim(),
    JSON.parse(readFileSync(`${REPOSITORY}/package.json`, "utf8")).version,
  );
  assert.match((await folder.ops("contxt", { exit: 2 })).stderr, /did you mean `context`/);
});

scenario("bash completes commands, options, lines, milestones, subtasks and pending gates", async (scratch) => {
  const project = scratch.project({
    files: { "checkpoints/shop.md": "" },
    milestones: { orders: milestone(independent(2), { line: "admin" }), "$(id)": independent(1) },
  });
  scratch.write("bin/ops", `#!/bin/sh\nexec ${NODE} ${BUNDLE} "$@"`);
  const complete = async (line) => {
    const script = 'eval "$(ops completions bash)"; COMP_WORDS=(ops "$@"); COMP_CWORD=$#; _ops; echo "${COMPREPLY[*]}"';
    const env = { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` };
    return (await project.spawn(["bash", "-c", script, "bash", ...line.split(" ")], { env }).finished).stdout.trim();
  };
  const lines = [
    "au",
    "autobuild --j",
    "autobuild --jobs 2 a",
    "context --line a",
    "milestone cl",
    "review ",
    "milestone claim orders ",
    "resolve ",
  ];
  const expected = ["autobuild", "--jobs --json", "admin", "admin", "claim claims", "orders", "1.1 1.2", "shop"];
  assert.deepEqual(await Promise.all(lines.map(complete)), expected);
});

scenario("the source runs a line on Deno", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(3) } });
  const { denoDir } = JSON.parse(
    new TextDecoder().decode(new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).outputSync().stdout),
  );
  const argv = [Deno.execPath(), "run", "-qA", `${REPOSITORY}/tools/cli/main.ts`, "autobuild", "--jobs", "2"];
  const { code, output } = await project.spawn(argv, { env: { DENO_DIR: denoDir } }).finished;
  assert.deepEqual([code, project.boxes("m")], [0, "~~~"], output);
});

scenario("a claim carries the identity that git has now, wherever that was changed", async (scratch) => {
  const project = scratch.project({ milestones: { m: independent(6) } });
  const changes = [
    () => {},
    () => scratch.write("home/.gitconfig", scratch.read("home/.gitconfig").replace("Test User", "Same Size")),
    () => project.git("config", "user.name", "Local"),
    () => [
      scratch.write("included", "[user]\nname = First"),
      project.git("config", "include.path", scratch.path("included")),
    ],
    () => scratch.write("included", "[user]\nname = Second"),
  ];
  for (const [index, change] of changes.entries()) {
    change();
    await project.ops(`milestone claim m 1.${index + 1}`);
  }
  assert.deepEqual(project.plan("m").match(/(?<=🔒 )[\w ]+\w/g), [
    "Test User",
    "Same Size",
    "Local",
    "First",
    "Second",
  ]);
});

scenario(
  "a milestone of another line is the command's fault, and a plan's fault has its fix as a detail",
  async (scratch) => {
    const project = scratch.project({ milestones: { a: ["1.1 A"], b: milestone(["1.1 B"], { line: "web" }) } });
    assert.match(
      (await project.ops("autobuild web --milestone a", { exit: 1 })).stderr,
      /error: line web has no milestone a\n/,
    );
    project.replace(".milestones/a.md", "[ ]", "[?]");
    const { summary, details } = await project.json("context", { exit: 1 });
    assert.deepEqual([summary, Object.keys(details)], [".milestones/a.md:13: [?] isn't a state", ["fix"]]);
  },
);
