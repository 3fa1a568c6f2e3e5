import type { Caller } from "../../src/project/caller.ts";
import { VERSION } from "../../src/system/version.ts";
import { errorMessage } from "../../src/text/errors.ts";
import { editTools } from "./edits.ts";
import { queryTools } from "./queries.ts";
import type { McpTool } from "./tool.ts";

const INSTRUCTIONS =
  "The project's milestone plan. Call `context` first. To build a subtask: `claim_subtask`, do the " +
  "work, then `end_subtask`. Only a person approves work or opens a gate, so when `context` says that the line is " +
  "blocked, tell them and stop.";

/** Serves the tools on stdin and stdout, until the client goes or `signal` aborts. Calls in hand are ended first. */
export async function serveMcp(caller: Caller, signal: AbortSignal): Promise<void> {
  const { McpServer, serveStdio, z } = await import("./mcp_sdk.ts");
  const [queries, edits] = [queryTools(z), editTools(z)];
  const inHand = new Set<Promise<unknown>>();
  const connection = serveStdio(() => {
    const server = new McpServer({ name: "ops", version: VERSION }, { instructions: INSTRUCTIONS });
    for (const [name, tool] of Object.entries({ ...queries, ...edits })) {
      const annotations = { readOnlyHint: name in queries, destructiveHint: false, openWorldHint: false };
      // Strict, so that an argument which no tool has, such as `force`, is refused and not ignored.
      const described = { description: tool.description, inputSchema: z.strictObject(tool.input), annotations };
      server.registerTool(name, described, (input, { mcpReq }) => {
        const call = answer(tool, { ...caller, signal: mcpReq.signal }, input);
        inHand.add(call);
        return call.finally(() => inHand.delete(call));
      });
    }
    return server;
  }, { onerror: (error) => caller.warn(error.message) });
  await new Promise((resolve) => {
    process.stdin.once("end", resolve).once("close", resolve);
    signal.addEventListener("abort", resolve);
    if (signal.aborted) resolve(undefined);
  });
  await connection.close();
  await Promise.all(inHand);
}

/** The operation's answer as JSON, with its warnings, which a client would never see on stderr. */
async function answer(
  tool: McpTool,
  caller: Caller,
  input: Record<string, unknown>,
): Promise<{ content: { type: "text"; text: string }[]; isError: boolean }> {
  const warnings = new Set<string>();
  const [text, isError] = await (async (): Promise<[string, boolean]> => {
    const data = await tool.run({ ...caller, warn: (text) => void warnings.add(`warning: ${text}`) }, input);
    const { ok, failure } = data as { ok?: boolean; failure?: unknown };
    return [JSON.stringify(data), ok === false || Boolean(failure)];
  })().catch((error): [string, boolean] => [errorMessage(error), true]);
  return { content: [text, ...warnings].map((text) => ({ type: "text", text })), isError };
}
