import { OpsError } from "../text/errors.ts";
import type { Agent } from "./agent.ts";

export function acpAgent({ acp }: { acp: string; env?: Record<string, string> }): Agent {
  throw new OpsError(`this version can't drive \`${acp}\` over the Agent Client Protocol`);
}
