import { OpsError } from "../../src/errors.ts";
import type { LineSettings } from "../../src/settings/line_settings.ts";
import type { Agent } from "./agent.ts";
import { commandAgent } from "./command.ts";

export function chooseAgent({ agent }: Pick<LineSettings, "agent">): Agent {
  if (typeof agent === "object") return commandAgent(agent.command);
  throw new OpsError(`there is no adapter for ${agent}`);
}
