import assert from "node:assert/strict";
import { addEvent, emptyAccount } from "../../src/logs/account.ts";
import { sumCosts } from "../../src/text/format.ts";

function loggedCost(firstStatus) {
  const account = emptyAccount("run");
  const events = [
    { type: "claimed", title: "One", worker: 1 },
    { type: "phase", phase: "build", attempt: 1 },
    { type: "agent-finished", status: firstStatus },
    { type: "agent-finished", status: "done", costUsd: 0.25 },
  ];
  for (const event of events) addEvent(account, { ...event, token: "t", time: "2027-01-02T09:00:00Z" });
  return sumCosts(account.claims.get("t").spans);
}

Deno.test("in the logs, a call that was turned away is free and any other without a cost is unknown", () => {
  for (const status of ["limited", "outage", "unusable", "forgotten"]) {
    assert.deepEqual(loggedCost(status), { usd: 0.25, unknownCalls: 0 }, status);
  }
  assert.deepEqual(loggedCost("failed"), { usd: 0.25, unknownCalls: 1 });
});
