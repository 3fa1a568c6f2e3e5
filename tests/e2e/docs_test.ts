import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseSettings } from "../../src/settings/parse_settings.ts";
import { SETTING_KEYS } from "../../src/settings/schema.ts";
import { flagsOf } from "../../tools/cli/usage/arguments.ts";
import { COMMANDS } from "../../tools/cli/commands.ts";
import { BUNDLE, milestone, NODE, REPOSITORY, scenario, WRITES_A_FILE } from "../support/scratch.ts";
import { team } from "../support/team.ts";

const PAGES = [
  "README.md",
  "CONTRIBUTING.md",
  "checkpoints/README.md",
  "planning/README.md",
  ...readdirSync(join(REPOSITORY, "docs")).filter((name) => name.endsWith(".md")).map((name) => `docs/${name}`),
];
const read = (page) => readFileSync(join(REPOSITORY, page), "utf8");
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, "gm"))].map((match) => match[1]);
const commandsOf = (page) =>
  blocks(page, "sh").filter((block) => block.startsWith("ops ")).flatMap((block) => block.trim().split("\n"));

/** Types a page's commands in turn, and plays the person who approves when asked. `between` runs after each. */
async function follow(project, commands, between = () => {}) {
  project.scratch.write("bin/ops", `#!/bin/sh\nexec ${NODE} ${BUNDLE} "$@"`);
  const env = { PATH: `${project.scratch.path("bin")}:${project.scratch.env.PATH}` };
  assert.ok(commands.length > 0);
  for (const command of commands) {
    const typed = command.replace(/ +#.*/, "").replace(
      /^ops (accept|milestone done) (?!.*--approve).*/,
      "$& --approve confirmed",
    );
    const { code, output } = await project.spawn(["sh", "-c", typed], { env }).finished;
    assert.equal(code, 0, `${command}\n${output}`);
    await between(command);
  }
}

Deno.test("every link, command and option that the docs name exists", async () => {
  for (const page of PAGES) {
    for (const [, target] of read(page).matchAll(/\]\(([^):#]+)(?:#[^)]*)?\)/g)) {
      assert.ok(existsSync(join(REPOSITORY, dirname(page), target)), `${page}: ${target}`);
    }
    for (const [mention, first, second] of read(page).matchAll(/(?<=`|^)ops ([a-z]+)(?: ([a-z]+))?[^`\n#]*/gm)) {
      const listed = COMMANDS[`${first} ${second}`] ?? COMMANDS[first];
      if (!listed && !read(page).includes(`\`${mention}`)) continue;
      assert.ok(listed, `${page}: ${mention}`);
      const flags = flagsOf((await listed.load()).command);
      for (const [, flag] of mention.matchAll(/--([a-z-]+)/g)) assert.ok(flag in flags, `${page}: ${mention}`);
    }
  }
  for (const key of SETTING_KEYS.runner) assert.ok(read("docs/settings.md").includes(`| \`${key}\``), key);
});

Deno.test("every link to a section leads to a heading", () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-")
    );
  for (const page of PAGES) {
    for (const [link, target, anchor] of read(page).matchAll(/\]\(([^):#]*)#([^)]*)\)/g)) {
      assert.ok(anchorsOf(target ? join(dirname(page), target) : page).includes(anchor), `${page}: ${link}`);
    }
  }
});

Deno.test("every message that troubleshooting quotes is in the source", () => {
  const lines = ["src", "runner", "tools"]
    .flatMap((folder) => readdirSync(join(REPOSITORY, folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((file) => file.endsWith(".ts")).flatMap((file) => read(file).split("\n"))
    // A comment that repeats a message mustn't keep it alive.
    .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line));
  const messages = [...read("docs/troubleshooting.md").matchAll(/^\| `([^`]+)`/gm)].map(([, message]) => message);
  assert.ok(messages.length > 25);
  for (const message of messages) {
    const pattern = new RegExp(message.split("…").map(RegExp.escape).join(".+"));
    assert.ok(lines.some((line) => pattern.test(line)), message);
  }
});

Deno.test("every sample of settings is valid", () => {
  const samples = PAGES.flatMap((page) => blocks(page, "yaml"));
  assert.ok(samples.length > 3);
  for (const sample of samples) assert.deepEqual(parseSettings("config.yml", sample).faults, [], sample);
});

scenario(
  "the sample milestone and gates do what the docs say, through the command and the library",
  async (scratch) => {
    const [checkpoint, action] = blocks("docs/gates.md", "markdown");
    const project = scratch.project({
      milestones: { "invoice-export": blocks("docs/plan-format.md", "markdown")[0] },
      files: { "checkpoints/invoice-export.md": checkpoint, "planning/human/separator.md": action },
      agent: `echo "A plan"; [ $OPS_PHASE = plan ] || ${WRITES_A_FILE}`,
    });
    assert.deepEqual((await project.json("check")).warnings, []);
    await project.ops("autobuild admin", { exit: 3 });
    await project.ops("resolve invoice-export");
    await follow(project, commandsOf("docs/gates.md"));

    project.write("node_modules/.keep", "");
    symlinkSync(REPOSITORY, project.path("node_modules/autobuild"));
    project.write("sample.mjs", blocks("docs/commands.md", "js")[0]);
    assert.match((await project.spawn([NODE, "sample.mjs"]).finished).output, /landed\n[^]*run-finished\n0\n$/);
    await project.ops("resolve separator");
    await project.ops("autobuild admin", { exit: 4 });
    assert.equal(project.boxes("invoice-export"), "~~~ ");
  },
);

scenario("the README takes a repository from init to an accepted milestone", async (scratch) => {
  const project = scratch.project({ files: { Makefile: "test:\n" } });
  project.git("rm", "-rq", ".milestones");
  project.commit();
  scratch.write("bin/make", "#!/bin/sh\n");
  await follow(project, commandsOf("README.md"), (command) => {
    if (command.startsWith("ops init")) {
      project.replace(".milestones/config.yml", /agent: .*/, "agent: { command: sh $SCRATCH/agent.sh }");
    }
  });
  assert.deepEqual([project.boxes("export"), project.read("export-1.1.txt")], ["x", "export/1.1\n"]);
});

scenario("the tracker's page takes a subtask from init to done", async (scratch) => {
  const project = scratch.project();
  await follow(
    project,
    commandsOf("docs/tracker.md"),
    (command) => command.includes(" start ") && project.write("csv.js", "// csv\n"),
  );
  assert.equal(project.boxes("invoice-export"), "x");
});

scenario("the pages on teams and reviewing can be followed", async (scratch) => {
  const { clones: [ana], plan } = await team(scratch, { size: 1, milestones: { orders: milestone(["1.1 One"]) } });
  await follow(ana, commandsOf("docs/teams.md"));
  await ana.ops("autobuild");
  await follow(ana, commandsOf("docs/review.md").filter((command) => command.includes("accept")).slice(0, 1));
  assert.match(plan("orders"), /\[x\] 1\.1/);
});

scenario("the tutorial can be followed, through the night's work", async (scratch) => {
  scratch.write("bin/ops", `#!/bin/sh\nexec ${NODE} ${BUNDLE} "$@"`);
  // npm would take most of the time, only to start `node --test`.
  scratch.write(
    "bin/npm",
    '#!/bin/sh\n[ "$1" = test ] || exit 0\nfor test in *.test.js; do node "$test" || exit; done',
  );
  const script = blocks("docs/tutorial.md", "sh").join("").replace(" --detach", "");
  const env = { PATH: `${scratch.path("bin")}:${scratch.env.PATH}` };
  const { code, stdout, output } = await scratch.folderAt("work").spawn(["sh", "-ec", script], { env }).finished;
  assert.equal(code, 0, output);
  assert.match(output, /attempt 1 of 3 failed: `npm test`/);
  assert.match(stdout, /fails when total\.js is broken[^]*A-1,500[^]*Accepted export[^]*Accepted taxes refunds/);
});
