import { chooseAgent } from "../../src/agents/choose_agent.ts";
import { findBase } from "../../src/history/base.ts";
import { type LineSettings, lineSettings } from "../../src/settings/line_settings.ts";
import { OpsError } from "../../src/text/errors.ts";
import { requireSandbox } from "../../src/workspace/sandbox/confine.ts";
import type { Line, Run } from "../loop/run.ts";
import { isLinePushed, LineBranch } from "./line_branch.ts";

/** Gathers what building on a line takes, and refuses settings that it can't be run with. */
export async function openLine(run: Run, name: string, result: Line["result"]): Promise<Line> {
  const { project } = run;
  const settings = lineSettings(project.settings, name);
  requireChecks(settings, name);
  const agent = chooseAgent(settings);
  if (!run.options.dryRun) agent.locate?.();
  const [base, isPushed] = await Promise.all([
    findBase(project, name),
    isLinePushed(project, name),
    settings.sandbox && !run.options.dryRun && requireSandbox(),
  ]);
  if (await run.objects.resolve("refs/heads/line")) {
    throw new OpsError("a branch named `line` keeps git from making any under line/", {
      fix: "git branch -m line <another name>",
    });
  }
  if (run.secrets.names.length > 0) {
    run.emit({
      type: "note",
      line: name,
      text: `the agent will see these key variables: ${run.secrets.names.join(", ")}`,
    });
  }
  return { run, name, settings, agent, base, branch: new LineBranch(run, name, isPushed), isRed: false, result };
}

export function requireChecks({ verify }: LineSettings, name: string): string[] {
  if (verify) return verify;
  throw new OpsError(`no \`verify\` is set for line ${name}, so nothing could be called done`, {
    fix: "under `runner:` in .milestones/config.yml, write `verify: [npm test]`, or `verify: []` for no checks",
  });
}
