import { chooseAgent } from "../agents/choose_agent.ts";
import { shortCommit } from "../git/git.ts";
import { latestCommit } from "../history/tips.ts";
import type { Project } from "../project/project.ts";
import { type LineSettings, lineSettings, requireChecks } from "../settings/line_settings.ts";
import { runChild } from "../system/child.ts";
import { detachedEnvironment } from "../system/environment.ts";
import { OpsError } from "../text/errors.ts";
import { lastLines } from "../text/failure.ts";
import { oneLine } from "../text/plain.ts";
import { requireSandbox } from "../workspace/sandbox/confine.ts";
import { checkCommit } from "../workspace/verify.ts";
import { examine, type Finding } from "./finding.ts";

const VERSION_MS = 30_000;

/** Looks at each line's agent, sandbox and checks. What lines have in common is looked at once. */
export async function examineLines(
  project: Project,
  lines: readonly string[],
  options: { quick?: boolean },
): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  const once = async (key: unknown[], look: () => Promise<Finding>): Promise<Finding> => {
    const finding = findings.get(JSON.stringify(key)) ?? await look();
    findings.set(JSON.stringify(key), finding);
    return finding;
  };
  for (const line of lines) {
    const settings = lineSettings(project.settings, line);
    await once(["agent", settings.agent], () => examine("agent", () => describeAgent(project, settings)));
    const sandbox = await once(["sandbox", settings.sandbox], () =>
      examine("sandbox", async () => {
        if (settings.sandbox) return await requireSandbox();
        return { status: "warn", text: "off, so the agent and the checks can write anywhere; see `sandbox: true`" };
      }));
    const commit = await latestCommit(project, line).catch(() => undefined);
    const canRun = commit !== undefined && sandbox.status !== "fail" && !options.quick;
    await once(["checks", settings, commit], () =>
      examine("checks", async () => {
        const checks = requireChecks(settings, line);
        if (checks.length + settings.setup.length + settings.copy.length === 0) return "none, on purpose";
        if (!canRun) return `${checks.join("; ")} (not run)`;
        const { failure } = await checkCommit(project, { line, commit, checks });
        if (!failure) return `${checks.join("; ")} (green at ${shortCommit(commit)})`;
        throw new OpsError(`line ${line} is red at ${shortCommit(commit)}: ${failure.why}`, {
          output: lastLines(failure.output),
          fix: "commit a fix, or correct `verify` and `setup` in .milestones/config.yml",
        });
      }));
  }
  return [...findings.values()];
}

async function describeAgent({ root }: Project, settings: LineSettings): Promise<string> {
  const agent = chooseAgent(settings);
  const program = agent.locate?.();
  if (!program) return `the command \`${agent.name}\``;
  const printed = { stdout: "", stderr: "" };
  const exit = await runChild([program, "--version"], {
    cwd: root,
    env: detachedEnvironment(),
    timeoutMs: VERSION_MS,
    onOutput: (chunk, stream) => printed[stream] += chunk,
  });
  if (exit.kind === "exited" && exit.code === 0) return `${oneLine(printed.stdout, 80)} at ${program}`;
  throw new OpsError(`${program} --version fails`, {
    output: lastLines(printed.stderr),
    fix: `install ${agent.name} again`,
  });
}
