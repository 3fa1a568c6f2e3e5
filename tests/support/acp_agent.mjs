// An agent of nobody's make that speaks the Agent Client Protocol, and can't resume a conversation.
// $TURNS lists what it does at each prompt. It writes each prompt, and each answer to a request of its own, to stderr.
import { writeFileSync } from "node:fs";
import process from "node:process";
import { createInterface } from "node:readline";

const turns = JSON.parse(process.env.TURNS)[process.env.OPS_PHASE];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId: "one", update } });
const agentCapabilities = { loadSession: "LOAD_ERROR" in process.env };
let onAnswer;

async function play({ asks = [], fetches, writes, say = "", cost, stopReason = "end_turn", error, exits }) {
  for (const kind of asks) {
    const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
    const params = { sessionId: "one", toolCall: { toolCallId: kind, kind }, options };
    send({ id: kind, method: "session/request_permission", params });
    const { outcome } = await new Promise((resolve) => onAnswer = resolve);
    console.error(`${process.env.OPS_PHASE} ${kind}: ${outcome.optionId}`);
  }
  if (writes) writeFileSync(writes, fetches ? await (await fetch(process.env[fetches])).text() : "");
  update({ sessionUpdate: "of_a_later_version" });
  update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: say } });
  if (cost) update({ sessionUpdate: "usage_update", used: 1, size: 2, cost: { amount: cost, currency: "USD" } });
  if (exits) process.exit(exits);
  return error ? { error } : { result: { stopReason } };
}

console.log("A banner, which is no message.");
createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) return onAnswer(result);
  if (method === "initialize") return send({ id, result: { protocolVersion: 1, agentCapabilities } });
  if (method === "session/load") return send({ id, error: { code: -32603, message: process.env.LOAD_ERROR } });
  if (method === "session/new") return send({ id, result: { sessionId: "one" } });
  console.error(`prompt: ${params.prompt[0].text.split("\n")[0]}`);
  send({ id, ...await play(turns.shift()) });
});
