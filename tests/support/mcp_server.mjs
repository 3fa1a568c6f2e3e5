// An MCP server on stdio with one tool, `ask`, which answers "aardvark" and the proxy that it was given.
import process from "node:process";
import { createInterface } from "node:readline";

for await (const line of createInterface(process.stdin)) {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "zoo", version: "1" },
    },
    "tools/list": { tools: [{ name: "ask", description: "Asks", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: `aardvark ${process.env.HTTPS_PROXY}` }] },
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
}
