import assert from "node:assert/strict";
import fc from "fast-check";
import { circleciJobs } from "../../tools/init/checks/ci/circleci.ts";
import { githubJobs } from "../../tools/init/checks/ci/github.ts";
import { gitlabJobs } from "../../tools/init/checks/ci/gitlab.ts";
import { commandText, readScript } from "../../tools/init/checks/read/shell_script.ts";

const RUNS = { seed: 19, numRuns: 500 };
const piecesOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((some) => some.join(""));

Deno.test("a command that is written out reads back as the same words", () => {
  const word = piecesOf("a", "-", "=", " ", "'", '"', "*", "#", ";", "&", "|", "(", "é", ">");
  fc.assert(
    fc.property(fc.array(word, { maxLength: 5 }), (args) => {
      const words = ["tool", ...args];
      assert.deepEqual(readScript(commandText({ words }), "."), [{
        words,
        globs: [],
        variables: {},
        folder: ".",
        objection: undefined,
      }]);
    }),
    RUNS,
  );
});

Deno.test("no script gives a command that is free of objections and holds an expansion or leaves the project", () => {
  const script = piecesOf(
    "npm test",
    " ",
    "\n",
    "${{ a }}",
    "${",
    "$A",
    "$(b)",
    "`",
    "A=",
    "cd ",
    "..",
    "/",
    "x",
    "&&",
    '"',
    "'",
    "\\",
  );
  fc.assert(
    fc.property(script, (text) => {
      for (const { words, variables, folder = "", objection } of readScript(text, ".")) {
        assert.doesNotMatch(folder, /^(\/|\.\.(\/|$))/);
        if (!objection) assert.doesNotMatch(JSON.stringify([words, variables]), /[$`]/);
      }
    }),
    RUNS,
  );
});

Deno.test("CI's files of any shape give jobs of the right shape, even when they refer to themselves", () => {
  const key = fc.constantFrom(
    ..."a build jobs steps run runs uses env if script extends include rules only workflows docker services".split(" "),
  );
  const { mapping } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 5 },
      fc.constantFrom(null, "a", "./a", "npm test"),
      fc.array(tie("value"), { maxLength: 3 }),
      tie("mapping"),
    ),
    mapping: fc.dictionary(key, tie("value"), { maxKeys: 4 }),
  }));
  let found = 0;
  fc.assert(
    fc.property(mapping, mapping, (top, job) => {
      const file = { on: "pull_request", a: job, jobs: { a: job, build: job }, runs: job, ...top };
      for (
        const { script, commands, services } of [githubJobs, gitlabJobs, circleciJobs].flatMap((read) =>
          read("a", () => file)
        )
      ) {
        found += commands.length;
        assert.ok(
          [script, ...services, ...commands.flatMap(({ words }) => words)].every((text) => typeof text === "string"),
        );
      }
    }),
    RUNS,
  );
  assert.ok(found > 0);
});
