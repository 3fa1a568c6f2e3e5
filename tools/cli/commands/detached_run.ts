import { detachRun } from "../../../runner/detach.ts";
import type { Project } from "../../../src/project/project.ts";
import { formatDetails } from "../../../src/text/errors.ts";
import type { Reply } from "../usage/command.ts";

/** Runs this very command line again in the background, and says how to follow it. */
export async function detachedRun(project: Project): Promise<Reply> {
  const args = process.argv.slice(1).filter((word) => word !== "--detach" && word !== "--json");
  const result = await detachRun(project, [process.execPath, ...process.versions.deno ? ["run", "-A"] : [], ...args]);
  if (!result.started) return { json: result, text: result.output, exitCode: result.exitCode };
  const { lines, pid, log, isBuilding } = result;
  const text = `Started line ${lines.join(", ")} in the background.` + formatDetails({
    note: isBuilding ? undefined : "it is still getting ready, and will stop if the checks fail before any change",
    "to follow it": "ops logs -f",
    "to see where it is": `ops context --line ${lines[0]}`,
    "to end it": `kill ${pid}    (its work is kept; \`ops stop\` halts every line)`,
    output: log,
  });
  return { json: result, text };
}
