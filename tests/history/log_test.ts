import assert from "node:assert/strict";
import fc from "fast-check";
import { openGit } from "../../src/git/git.ts";
import { claimTokens, readLog } from "../../src/history/log.ts";
import { scenario } from "../support/scratch.ts";

Deno.test("a claim is read however a squash set it in, and never from a subject or from prose", () => {
  const token = fc.stringMatching(/^[0-9a-f]{12}$/);
  const claims = fc.array(
    fc.record({ token, lead: fc.constantFrom("", "    ", "* ", "> ", "\t"), end: fc.constantFrom("", " ", "\r") }),
  );
  fc.assert(
    fc.property(claims, token, (claims, other) => {
      const lines = claims.map(({ token, lead, end }) => `${lead}Claim: ${token}${end}`);
      const message = [`Claim: ${other}`, "", `No Claim: ${other}`, `Claim: ${other} was wrong`, ...lines].join("\n");
      assert.deepEqual(claimTokens({ message }), claims.map(({ token }) => token));
    }),
    { seed: 4, numRuns: 200 },
  );
});

scenario("any message and author read back as written, whatever the person's settings for logs", async (scratch) => {
  const project = scratch.project();
  const settings = {
    "color.ui": "always",
    "log.showSignature": "true",
    "log.decorate": "full",
    "format.pretty": "oneline",
  };
  for (const [key, value] of Object.entries(settings)) project.git("config", key, value);
  const line = fc.oneof(
    fc.string({ unit: "grapheme", minLength: 1 }),
    fc.constant(`${"a".repeat(40)} ${"b".repeat(40)} 1 `),
  );
  const messages = fc.sample(fc.array(line, { minLength: 1, maxLength: 4 }), { seed: 5, numRuns: 12 })
    .map((lines) => `${["Subject", ...lines].join("\n")}\n`);
  for (const [index, message] of messages.entries()) {
    project.write(`café ${index}`, "");
    project.git("add", "-A");
    project.git("commit", "-q", "--cleanup=verbatim", "--author=Zoë O'Neil <zoe@example.com>", "-m", message);
  }
  const log = await readLog(openGit(project.root, { env: scratch.env }), ["HEAD"], {
    flags: ["--name-only", "--reverse"],
  });
  assert.deepEqual(log.map(({ parents }) => parents), [[], ...log.slice(0, -1).map(({ id }) => [id])]);
  assert.deepEqual(
    log.slice(1).map(({ message, author, email, changes }) => [message, author, email, changes.trim()]),
    messages.map((message, index) => [message, "Zoë O'Neil", "zoe@example.com", `café ${index}`]),
  );
});
