import { OpsError } from "../../src/errors.ts";
import type { Environment } from "../../src/system/child.ts";
import type { Execution, Site } from "../process/execute.ts";

export interface Command {
  argv: readonly string[];
  env: Environment;
}

/** Throws, with the way out, when commands can't be confined on this machine. */
export function requireSandbox(): Promise<void> {
  throw new OpsError("agents can't be confined here", { "to run unconfined": "set `sandbox: false` under `runner`" });
}

/** Wraps a command so that it can write only where a build needs to. */
export async function confine(command: Command, _site: Site, _execution: Pick<Execution, "isAgent">): Promise<Command> {
  await requireSandbox();
  return command;
}
