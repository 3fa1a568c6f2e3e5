// Only ever imported late. The build gives it a bundle of its own, so that nothing else pays for loading it.
export { McpServer } from "@modelcontextprotocol/server";
export { serveStdio } from "@modelcontextprotocol/server/stdio";
// The SDK describes a tool from zod's full schemas, and the rest of ops uses the small ones.
export * as z from "zod";
