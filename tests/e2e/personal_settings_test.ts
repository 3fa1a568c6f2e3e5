import assert from "node:assert/strict";
import { accept } from "../support/review.ts";
import { milestone, scenario } from "../support/scratch.ts";

const GIT_SETTINGS = {
  "i18n.logOutputEncoding": "UTF-16",
  "i18n.commitEncoding": "ISO-8859-1",
  "color.ui": "always",
  "color.diff": "always",
  "color.grep": "always",
  "grep.fullName": "true",
  "submodule.recurse": "true",
  "log.showRoot": "false",
  "log.follow": "true",
  "diff.relative": "true",
  "diff.noprefix": "true",
  "diff.submodule": "log",
  "diff.suppressBlankEmpty": "true",
  "diff.autoRefreshIndex": "false",
};

scenario("settings of what git prints change nothing from a run to an accepted milestone", async (scratch) => {
  const project = scratch.project({
    files: { "a.txt": "one\n\ntwo\n" },
    milestones: { a: ["1.1 Añadir café"] },
    runner: { verify: "touch -t 202001010000 README.md" },
    agent: "echo three >> a.txt",
  });
  for (const setting of Object.entries(GIT_SETTINGS)) project.git("config", ...setting);
  assert.doesNotMatch((await project.ops("autobuild")).output, /rewrites/);
  assert.match((await project.ops("review a --diff")).stdout, /one\n *\n *two\n *\+three/);
  await accept(project, "a");
  assert.equal(project.boxes("a"), "x");
  assert.match(project.git("log", "--encoding=UTF-8", "--format=%s", "main"), /Añadir café/);
});

scenario("nor do they hide a symbol, or garble a commit made by hand", async (scratch) => {
  const project = scratch.project({ milestones: { a: ["1.1 Añadir café", "1.2 Find it"] } });
  for (const setting of Object.entries(GIT_SETTINGS)) project.git("config", ...setting);
  project.write("a.ts", "");
  await project.ops("milestone end a 1.1 --commit");
  assert.match(project.git("log", "-1", "--encoding=UTF-8", "--format=%s"), /Añadir café/);
  project.write("b.ts", "export function encode() {}");
  await project.ops("milestone update a 1.2 --symbol encode");
  assert.equal(project.boxes("a"), "~~");
});

scenario("merge keys in the settings share values, which a line's own override", async (scratch) => {
  const project = scratch.project({ milestones: { a: ["1.1 One"], b: milestone(["1.1 Two"], { line: "admin" }) } });
  const settings = (shared) =>
    `shared: &shared\n  ${shared}\n  sandbox: false\n  agent: { command: "true" }\nrunner:\n  <<: *shared\nlines:\n  admin:\n    <<: [*shared]\n    verify: echo own\n`;
  project.write(".milestones/config.yml", settings("verify: echo merged"));
  assert.deepEqual((await project.json("check")).warnings, []);
  assert.match((await project.ops("doctor --quick --line main")).stdout, /echo merged/);
  assert.match((await project.ops("doctor --quick --line admin")).stdout, /echo own/);

  project.write(".milestones/config.yml", settings("jbos: 2"));
  assert.match((await project.ops("check", { exit: "any" })).output, /config\.yml:5.*unknown key "jbos" under runner/);
});
