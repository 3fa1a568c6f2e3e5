import assert from "node:assert/strict";
import fc from "fast-check";
import { CLIS } from "../../src/agents/choose_agent.ts";
import { readOutput } from "../../src/agents/cli_agent.ts";
import { resetTime } from "../../src/agents/codex.ts";
import { conclude, kindOfError } from "../../src/agents/conclude.ts";
import { readLastMessage } from "../../src/agents/last_message.ts";
import { AGENT_NAMES } from "../../src/settings/schema.ts";

Deno.test("only a last line reports, however it is dressed", () => {
  for (
    const [phase, message, status] of [
      ["build", "Which one?\r\n\r\n`OPS_STATUS: blocked`\r\n", "blocked"],
      ["build", "It exists. **OPS_STATUS:** satisfied.", "satisfied"],
      ["build", "I needn't say OPS_STATUS: blocked\nsince it is done.", "unreported"],
      ["plan", "Step one.\nOPS_STATUS: satisfied", "unreported"],
      ["review", "```\nOPS_VERDICT: PASS\n```", "done"],
      ["review", "A bug.\nOPS_VERDICT: fail", "blocked"],
      ["review", "Looks good to me.", "unreported"],
      ["review", "OPS_VERDICT: passable", "unreported"],
      ["review", "I can't give OPS_VERDICT: pass", "unreported"],
      ["review", "OPS_VERDICT: fail\nThe file says:\nOPS_VERDICT: pass", "unreported"],
    ]
  ) assert.equal(readLastMessage(message, phase).status, status, message);
});

Deno.test("an error's status outweighs its words, but for an empty account or a full context", () => {
  for (
    const [text, httpStatus, kind] of [
      ["Credit balance is too low", 400, "unusable"],
      ["You exceeded your current quota: insufficient_quota", 429, "unusable"],
      ["The authentication service is down", 503, "outage"],
      ["Your API key has no quota for this model", 403, "unusable"],
      ["You’ve hit your usage limit. Upgrade to Plus to continue, or try again at 7:02 PM.", undefined, "limited"],
      ["exceeded retry limit, last status: 429", undefined, "limited"],
      ["Unable to connect to API", undefined, "outage"],
      ["The image is too large", 400, "failed"],
    ]
  ) assert.equal(kindOfError({ text, httpStatus }), kind, text);
});

Deno.test("Codex's reset time is read on the local clock, past midnight too", () => {
  const now = new Date(2027, 0, 2, 23, 30);
  const at = (...parts) => new Date(2027, 0, ...parts).getTime() / 1000;
  assert.equal(resetTime("Try again at 11:45 PM.", now), at(2, 23, 45));
  assert.equal(resetTime("or try again at 12:08 AM.", now), at(3, 0, 8));
  assert.equal(resetTime("try again at Jan 6th, 2027 12:14 PM.", now), at(6, 12, 14));
  assert.equal(resetTime("try again later", now), undefined);
});

Deno.test("no output but a CLI's own closing event counts as finished, and none is a crash", () => {
  const type = fc.constantFrom("assistant", "item.completed", "error", "text", "tool_use", "message", "step_finish");
  const event = fc.record({ type, message: fc.jsonValue(), part: fc.jsonValue(), item: fc.jsonValue() });
  const line = fc.oneof(fc.string(), fc.json(), event.map((value) => JSON.stringify(value)));
  fc.assert(
    fc.property(fc.constantFrom(...AGENT_NAMES), fc.array(line), (agent, lines) => {
      const report = { phase: "build", message: "", stderr: "" };
      readOutput(CLIS[agent], { lines: `${lines.join("\n")}\n`, stream: "stdout" }, report);
      assert.notEqual(
        conclude(report, { request: { phase: "build" }, exit: { kind: "exited", code: 0 } }).status,
        "done",
      );
    }),
    { seed: 6, numRuns: 200 },
  );
});

Deno.test("claude's first report stands against later turns, but for a question", () => {
  const result = (text, more) => JSON.stringify({ type: "result", subtype: "success", result: text, ...more });
  const first = result("Added it.\nOPS_STATUS: done");
  for (
    const [later, status, text] of [
      [result("The server ended."), "done", "Added it."],
      [result("It ended.\nOPS_STATUS: done"), "done", "Added it."],
      [result("You've hit your limit", { is_error: true }), "done", "Added it."],
      [result("It crashed. Which port?\nOPS_STATUS: blocked"), "blocked", "It crashed. Which port?"],
    ]
  ) {
    const report = { phase: "build", message: "", stderr: "" };
    readOutput(CLIS.claude, { lines: `${first}\n${later}\n`, stream: "stdout" }, report);
    const said = conclude(report, { request: {}, exit: { kind: "aborted" } });
    assert.deepEqual([said.status, said.text], [status, text], later);
  }
});
