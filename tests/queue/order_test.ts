import assert from "node:assert/strict";
import fc from "fast-check";
import { groundOf, reduce, windowOf } from "../../runner/queue/order.ts";
import { SEEDED } from "../support/arbitraries.ts";

const EMPTY_QUEUE = { entries: [] };
const entered = (token, state = "waiting") => ({ type: "entered", entry: { token, run: "r", process: "p" }, state });

/**
 * Plays the owners of some changes, who act in a random order and on what they saw earlier. A commit is named by all
 * that it holds, and is red if it holds a bad change.
 */
function play({ changes, limit, picks }) {
  let [queue, line, serial] = [EMPTY_QUEUE, "tip", 0];
  const history = [];
  const dispatch = (event) => {
    const before = JSON.stringify(queue);
    const next = reduce(queue, event);
    assert.equal(JSON.stringify(queue), before, "the reducer changes nothing in place");
    assert.deepEqual(reduce(next, event), next, "an event that comes twice counts once");
    assertStacked(queue = next);
  };
  function* own(kind, token) {
    const entry = () => queue.entries.find((entry) => entry.token === token);
    if (kind === "turn") {
      dispatch(entered(token, "holding"));
      while (queue.entries[0] !== entry()) yield;
      assert.deepEqual(queue.entries.filter(({ stack }) => stack), [], "a turn has the line to itself");
      line += ` ${token}`;
      history.push([token, "landed"]);
      return dispatch({ type: "left", token });
    }
    for (let isFlaky = kind === "flaky";;) {
      dispatch(entered(token));
      while (!groundOf(queue, token, limit)) yield;
      const ahead = queue.entries.slice(0, queue.entries.indexOf(entry()));
      assert.ok(ahead.filter(({ state }) => state === "checking").length < windowOf(queue, limit));
      const { on = line, tip } = groundOf(queue, token, limit);
      const commit = `${on} ${token}#${++serial}`;
      const stands = () => entry().stack?.commit === commit;
      yield;
      dispatch({ type: "stacked", token, on, commit, isFromLine: !tip });
      yield;
      if (kind === "dies") return history.push([token, "left"]), dispatch({ type: "left", token });
      if (isFlaky) dispatch({ type: "checked", token, commit, state: "red" });
      isFlaky = false;
      yield;
      const state = commit.includes("bad") ? "red" : "green";
      dispatch({ type: "checked", token, commit, state });
      while (stands() && queue.entries[0] !== entry()) yield;
      if (!stands()) continue;
      assert.equal(on, line, "it is judged on exactly what has landed");
      if (state === "green") line = commit;
      history.push([token, state === "green" ? "landed" : "failed"]);
      yield;
      return dispatch({ type: history.at(-1)[1], token, limit });
    }
  }

  const tokens = changes.map((kind, index) => `${kind}${index}`);
  const owners = changes.map((kind, index) => ({ token: tokens[index], steps: own(kind, tokens[index]) }));
  const joined = new Set();
  for (let step = 0; owners.length > 0; step++) {
    assert.ok(step < picks.length + 5000, "nothing waits for ever");
    const index = (picks[step] ?? step) % owners.length;
    joined.add(owners[index].token);
    if (owners[index].steps.next().done) owners.splice(index, 1);
  }
  return { queue, history, joined: [...joined] };
}

function assertStacked({ tip, entries }) {
  let ground = tip;
  for (const { state, stack } of entries) {
    assert.equal(stack !== undefined, ["checking", "green", "red"].includes(state));
    if (stack) assert.equal(stack.on, ground);
    if (state !== "red") ground = stack?.commit;
  }
}

Deno.test("however the owners interleave, good changes land in order, each on its own tree, and only bad ones fail", () => {
  const changes = fc.array(fc.constantFrom("good", "good", "bad", "flaky", "dies", "turn"), { maxLength: 9 });
  const picks = fc.array(fc.nat(100), { maxLength: 300, size: "max" });
  fc.assert(
    fc.property(fc.record({ changes, limit: fc.integer({ min: 1, max: 5 }), picks }), (game) => {
      const { queue, history, joined } = play(game);
      const expected = joined.filter((token) => !token.startsWith("dies"))
        .map((token) => [token, token.startsWith("bad") ? "failed" : "landed"]);
      assert.deepEqual(history.filter(([, outcome]) => outcome !== "left"), expected);
      assert.deepEqual([queue.entries, queue.tip], [[], undefined]);
    }),
    { ...SEEDED, numRuns: 1000 },
  );
});

Deno.test("the window halves with each failure, and grows back by one with each landing", () => {
  let queue = EMPTY_QUEUE;
  const widths = [
    "failed",
    "failed",
    "failed",
    "failed",
    "landed",
    "left",
    "landed",
    "landed",
    "landed",
    "landed",
    "landed",
  ]
    .map((type) => windowOf(queue = [entered("a"), { type, token: "a", limit: 5 }].reduce(reduce, queue), 5));
  assert.deepEqual(widths, [3, 2, 1, 1, 2, 2, 3, 4, 5, 5, 5]);
});
