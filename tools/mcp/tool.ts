import type { Caller } from "../../src/project/caller.ts";
import type { z } from "./mcp_sdk.ts";

export type Zod = typeof z;

/** One operation as an agent sees it. */
export interface McpTool<Shape extends z.ZodRawShape = z.ZodRawShape> {
  description: string;
  input: Shape;
  /** An answer with `ok: false` or a `failure` is reported as an error, as its command would exit 1. */
  run(caller: Caller, input: z.infer<z.ZodObject<Shape>>): Promise<object>;
}

export function defineTool<Shape extends z.ZodRawShape>(tool: McpTool<Shape>): McpTool {
  return tool as unknown as McpTool;
}

/** The arguments that many tools share. */
export function sharedInputs(
  z: Zod,
): { milestone: z.ZodString; subtask: z.ZodString; line: z.ZodOptional<z.ZodString> } {
  return {
    milestone: z.string().min(1).describe("The milestone's slug or title, or a part of either"),
    subtask: z.string().describe("The subtask's number, such as 1.2"),
    line: z.string().optional().describe("The work line"),
  };
}
