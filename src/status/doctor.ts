import { autobuild } from "../../runner/autobuild.ts";
import { identityOf } from "../git/identity.ts";
import { hasRemote, REMOTE, remoteFailure } from "../git/remote.ts";
import type { LineResult } from "../logs/events.ts";
import { MAIN_LINE } from "../plan/line.ts";
import { chooseLine, type Project } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { formatDetails, OpsError } from "../text/errors.ts";
import { refuseErrors } from "../text/fault.ts";
import { openHost, requireGitVersion } from "../workspace/host.ts";
import { examineLines } from "./examine_lines.ts";
import { examine, type Finding } from "./finding.ts";

const REMOTE_MS = 15_000;

export interface DoctorOptions {
  /** The default is every line that has a milestone. */
  line?: string;
  /** Doesn't run `setup` and the checks. */
  quick?: boolean;
  signal?: AbortSignal;
}

/** Says whether a run would start, and what to fix. Open the project with `toleratesFaults` to include the settings'. */
export async function doctor(
  project: Project,
  options: DoctorOptions = {},
): Promise<{ ok: boolean; findings: Finding[] }> {
  const findings = await gather(project, options);
  return { ok: findings.every(({ status }) => status !== "fail"), findings };
}

async function gather(project: Project, options: DoctorOptions): Promise<Finding[]> {
  const line = options.line === undefined ? undefined : await chooseLine(project, options.line);
  const git = await examine("git", async () => {
    (await openHost(project)).close();
    return await requireGitVersion(project.git);
  });
  if (git.status === "fail") return [git];
  const settings = await examine("settings", () => {
    refuseErrors(project.settingsFaults);
    return Promise.resolve("valid");
  });
  const first = [git, await examine("identity", () => describeIdentity(project)), settings];
  // The rest would be judged by defaults that nobody chose.
  if (settings.status === "fail") return [...first, await examineRemote(project, [], options)];

  let lines = [line ?? MAIN_LINE];
  const plan = await examine("plan", async () => {
    const results = (await autobuild(project, { dryRun: true, line, all: line === undefined })).lines;
    lines = results.map((result) => result.line);
    const canStart = results.some(({ ending }) => ending === "dry-run");
    const isHeld = results.some(({ exitCode }) => exitCode !== 0);
    return { status: !isHeld ? "ok" : canStart ? "warn" : "fail", text: results.map(describeLine).join("\n") };
  });
  const rest = await examineLines(project, lines, options);
  // A dry run stops at some of the same faults.
  const isToldBelow = rest.some(({ status, text }) => status === "fail" && text === plan.text);
  return [...first, ...isToldBelow ? [] : [plan], ...rest, await examineRemote(project, lines, options)];
}

function describeLine({ line, ending, error, report }: LineResult): string {
  if (error) return error;
  if (ending === "dry-run") return `line ${line} would start with ${report?.task?.id}`;
  if (ending === "finished") return `line ${line} is finished`;
  const why = ending === "halted" ? `is halted by ${report?.checkpoints.join(", ")}` : "has no subtask that is ready";
  return `line ${line} ${why}${formatDetails({ "to see why": `ops context --line ${line}` })}`;
}

async function describeIdentity({ git }: Project): Promise<string | Omit<Finding, "topic">> {
  const { name, email } = await identityOf(git);
  if (name && email) return `${name} <${email}>`;
  const fix = 'git config --global user.name "Your Name"\ngit config --global user.email you@example.com';
  return {
    status: "warn",
    text: `no name or no email is set, so claims and commits won't name you${formatDetails({ fix })}`,
  };
}

function examineRemote(project: Project, lines: readonly string[], { signal }: DoctorOptions): Promise<Finding> {
  const { git, store, settings } = project;
  const isNeeded = store.carriesCode || lines.some((line) => lineSettings(settings, line).allowPush);
  return examine("remote", async () => {
    if (!await hasRemote(git)) {
      if (!isNeeded) return "none, and none is needed";
      const { message } = new OpsError(`there is no remote \`${REMOTE}\` to push to`, {
        fix: `git remote add ${REMOTE} <url>`,
      });
      return { status: store.carriesCode ? "fail" : "warn", text: message };
    }
    const { code, stderr } = await git.attempt(["ls-remote", REMOTE, "HEAD"], { timeoutMs: REMOTE_MS, signal });
    if (code === 0) return `${REMOTE} answers`;
    const { message } = remoteFailure(
      `reach ${REMOTE}`,
      stderr.split("\n", 1)[0]?.replace(/\/\/[^/@\s]+@/g, "//") ?? "",
    );
    return { status: isNeeded ? "fail" : "warn", text: message };
  });
}
