import { join } from "node:path";
import type { Base } from "../../src/history/base.ts";
import { requireRunnable } from "../../src/line/preview.ts";
import type { EventBody } from "../../src/logs/events.ts";
import { type LineSettings, lineSettings } from "../../src/settings/line_settings.ts";
import type { Failure } from "../../src/text/failure.ts";
import { contextIn } from "../../src/workspace/execute.ts";
import type { Host } from "../../src/workspace/host.ts";
import { verifyCommit } from "../../src/workspace/verify.ts";
import { Workspace, workspacesFolder } from "../../src/workspace/workspace.ts";
import { isLinePushed, LineBranch } from "./line_branch.ts";

/** A line that a run lands on. */
export interface Line {
  readonly name: string;
  readonly host: Host;
  readonly settings: LineSettings;
  readonly base: Base;
  readonly branch: LineBranch;
  /** Where its candidates are checked. Use it only in the branch's turn. */
  readonly checker: Workspace;
  readonly logFolder: string;
  emit(event: EventBody): void;
}

/** Gathers what landing on a line takes, and refuses settings that it can't be run with. */
export async function openLine(
  name: string,
  { host, logFolder, emit }: Pick<Line, "host" | "logFolder" | "emit">,
): Promise<Line> {
  const { project } = host;
  const [base, isPushed] = await Promise.all([requireRunnable(project, name), isLinePushed(project, name)]);
  const branch = new LineBranch(host, name, isPushed);
  const checker = new Workspace(host, join(workspacesFolder(project), `check-${name}`));
  return { name, host, settings: lineSettings(project.settings, name), base, branch, checker, logFolder, emit };
}

/** Says why the line's untouched tip is red, if it is, so that no agent is paid to fight a failure that isn't its own. */
export async function checkBaseline(line: Line, commit: string, signal: AbortSignal): Promise<Failure | undefined> {
  const { name, settings: { verify: checks = [], setup, copy } } = line;
  if (checks.length + setup.length + copy.length === 0) return undefined;
  line.emit({ type: "baseline", line: name, commit, state: "started" });
  const context = contextIn(line.checker, { line: name, logFile: join(line.logFolder, `line-${name}.log`), signal });
  const { failure } = await verifyCommit(context, { commit, checks, before: commit });
  line.emit({ type: "baseline", line: name, commit, state: failure ? "red" : "green" });
  return failure;
}
