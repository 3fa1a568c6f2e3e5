// Serves a scripted model on loopback while a command runs: node scripted_model.mjs <command...>
// $SCRATCH/model.json lists its turns; one with `when` waits for a request that holds that text.
// A turn may have its own `usage` and `delayMs`, give its stream's `events` as they are, or never answer (`hangs`).
// Each request is appended to $SCRATCH/requests.
import { spawn } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import process from "node:process";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const { LLMock } = createRequire(new URL("../../.agent-clis/", import.meta.url))("@copilotkit/aimock");
const { port, turns } = JSON.parse(readFileSync(`${process.env.SCRATCH}/model.json`, "utf8"));
const usage = { input_tokens: 1000, output_tokens: 50, prompt_tokens: 1000, completion_tokens: 50, total_tokens: 1050 };
Object.assign(usage, { promptTokenCount: 1000, candidatesTokenCount: 50, totalTokenCount: 1050 });

const mock = new LLMock({ port: 0 });
await mock.start();
/** The mock holds one answer at a time. */
let latest = Promise.resolve();

async function play({ tool, input, say, namespace, usage: own }, url, body) {
  const reply = tool ? { toolCalls: [{ name: tool, arguments: JSON.stringify(input) }] } : { content: say };
  mock.clearFixtures();
  mock.addFixture({
    match: { predicate: () => true },
    response: { ...reply, usage: { ...usage, ...own } },
  });
  const answer = await fetch(mock.url + url, { method: "POST", body, headers: { "content-type": "application/json" } });
  // The mock knows nothing of the namespaces that Codex puts MCP tools in.
  const named = `"name":"${tool}"`;
  const stream = (await answer.text()).replaceAll(named, namespace ? `${named},"namespace":"${namespace}"` : named);
  return { status: answer.status, type: answer.headers.get("content-type"), stream };
}

createServer(async (request, response) => {
  const body = await text(request);
  if (!/\/(messages|responses|completions)(\?|$)|:streamGenerateContent/.test(request.url)) {
    return response.writeHead(404).end();
  }
  appendFileSync(
    `${process.env.SCRATCH}/requests`,
    `${JSON.stringify({ url: request.url, body, login: request.headers.authorization })}\n`,
  );
  const next = turns.findIndex(({ when = "" }) => body.includes(when));
  const turn = turns[next] ?? { say: "The script has no more turns." };
  if (next >= 0 && !turn.repeats) turns.splice(next, 1);
  if (turn.status) {
    const reset = String(Math.ceil(Date.now() / 1000) + (turn.resetsIn ?? 0));
    const filled = (value) => JSON.stringify(value).replaceAll('"RESET"', reset);
    response.writeHead(turn.status, { "content-type": "application/json", ...JSON.parse(filled(turn.headers ?? {})) });
    return response.end(filled(turn.body));
  }
  if (turn.hangs) return;
  if (turn.delayMs) await setTimeout(turn.delayMs);
  const { status, type, stream } = turn.events
    ? {
      status: 200,
      type: "text/event-stream",
      stream: turn.events.map((e) => `data: ${JSON.stringify(e)}\n\n`).join(""),
    }
    : await (latest = latest.then(() => play(turn, request.url, body)));
  response.writeHead(status, { "content-type": type }).end(stream);
}).listen(port, "127.0.0.1", () => {
  const child = spawn(process.argv[2], process.argv.slice(3), { stdio: "inherit" });
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  child.on("exit", (code) => process.exit(code ?? 1));
});
