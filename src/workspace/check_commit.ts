import type { Failure } from "../../runner/loop/run.ts";
import type { CheckResult } from "../journal/landings.ts";
import type { Project } from "../project/project.ts";
import { withSite } from "./by_hand.ts";
import { verifyCommit } from "./verify.ts";

/** Runs a line's `setup` and `checks` on one commit, as a run would, for a command that a person typed. */
export function checkCommit(
  project: Project,
  request: { line: string; commit: string; checks: readonly string[]; signal?: AbortSignal },
): Promise<{ results: CheckResult[]; failure?: Failure; logFile: string }> {
  return withSite(project, request, async (site) => ({ ...await verifyCommit(site, request), logFile: site.logFile }));
}
