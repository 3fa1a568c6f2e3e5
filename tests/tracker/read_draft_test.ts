import assert from "node:assert/strict";
import { readProposal } from "../../src/tracker/read_draft.ts";

const known = { settings: { roles: [{ name: "Backend" }] }, find: () => undefined };
const answer = (...subtasks) =>
  JSON.stringify({
    objective: "Ship it.",
    phases: [{
      name: "All",
      subtasks: subtasks.map((fields) => ({ text: "Work", complexity: "complejo", ...fields })),
    }],
  });

Deno.test("a proposal is found among prose, with its roles spelt as the settings do", () => {
  const json = answer({ roles: ["backend"], after: null, notes: "```js\n{}\n```" }, { text: "Two\nlines", after: [] });
  for (const text of [json, `Here it is: ${json}`, `I read {a}.\r\n\`\`\`json\r\n${json}\r\n\`\`\`\r\nOr {b}?`]) {
    const [first, second] = readProposal(text, known).phases[0].subtasks;
    assert.deepEqual([first.roles, first.after, second.text, second.after], [["Backend"], undefined, "Two lines", []]);
  }
});

Deno.test("a proposal that couldn't be run is refused with the reason", () => {
  for (
    const [text, reason] of [
      ["I need more detail.", /no JSON object: I need/],
      [answer(), /phases\.0\.subtasks is empty/],
      [answer({ text: " " }), /text is empty/],
      [answer({ complexity: "hard" }), /must be simple or complejo/],
      [answer({ roles: ["Chef"] }), /"Chef" isn't a role/],
      [answer({ after: [1.1] }), /must be text/],
      [answer({ after: ["1.1) (verify: `x`"] }), /isn't a subtask's number/],
      [answer({ after: ["9.9"] }), /1\.1 waits for 9\.9: no such subtask/],
      [answer({ after: ["billing/1.1"] }), /no such milestone/],
      [answer({ after: ["1.1"] }), /a cycle/],
      [answer({ after: ["1.2"] }, {}), /a cycle: 1\.\d waits for 1\.\d waits for/],
    ]
  ) assert.match(readProposal(text, known), reason);
});
