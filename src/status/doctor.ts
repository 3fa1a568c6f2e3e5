import { identityOf } from "../git/identity.ts";
import { hasRemote, REMOTE, remoteFailure } from "../git/remote.ts";
import { chooseLine, chooseLines } from "../line/choose_lines.ts";
import type { Decision } from "../line/decide.ts";
import { previewLine } from "../line/preview.ts";
import { MAIN_LINE } from "../plan/line.ts";
import { fullId } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, projectOf } from "../project/project.ts";
import { lineSettings } from "../settings/line_settings.ts";
import { errorMessage, formatDetails } from "../text/errors.ts";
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

/** Says whether a run would start, and what to fix.   */
export async function doctor(
  caller: Caller,
  options: DoctorOptions = {},
): Promise<{ ok: boolean; findings: Finding[] }> {
  const project = await projectOf({ ...caller, toleratesFaults: true }, options);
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
  if (settings.status === "fail") return [...first, await examineRemote(project, [])];

  let lines = [line ?? MAIN_LINE];
  const plan = await examine("plan", async () => {
    lines = await chooseLines(project, { line, all: line === undefined });
    const looks = await Promise.all(lines.map((name) => lookAhead(project, name)));
    const text = looks.map(({ text }) => text).join("\n");
    const canStart = looks.some(({ kind }) => kind === "ready");
    return looks.every(({ kind }) => kind === "ready" || kind === "finished")
      ? text
      : { status: canStart ? "warn" : "fail", text };
  });
  const rest = await examineLines(project, lines, options);
  // A dry run stops at some of the same faults.
  const isToldBelow = rest.some(({ status, text }) => status === "fail" && text === plan.text);
  return [...first, ...isToldBelow ? [] : [plan], ...rest, await examineRemote(project, lines)];
}

async function lookAhead(project: Project, line: string): Promise<{ kind: Decision["kind"]; text: string }> {
  try {
    const { kind, halts, survey: { ready: [next] } } = (await previewLine(project, { line })).decision;
    if (next) return { kind, text: `line ${line} would start with ${fullId(next)}` };
    if (kind === "finished") return { kind, text: `line ${line} is finished` };
    const why = kind === "halted"
      ? `is halted by ${halts.map(({ file }) => file).join(", ")}`
      : "has no subtask that is ready";
    return { kind, text: `line ${line} ${why}${formatDetails({ "to see why": `ops context --line ${line}` })}` };
  } catch (error) {
    return { kind: "broken", text: errorMessage(error) };
  }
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

function examineRemote(project: Project, lines: readonly string[]): Promise<Finding> {
  const { git, store, settings, signal } = project;
  const isNeeded = store.carriesCode || lines.some((line) => lineSettings(settings, line).allowPush);
  return examine("remote", async () => {
    if (!await hasRemote(git)) {
      if (!isNeeded) return "none, and none is needed";
      const text = `there is no remote \`${REMOTE}\` to push to${
        formatDetails({ fix: `git remote add ${REMOTE} <url>` })
      }`;
      return { status: store.carriesCode ? "fail" : "warn", text };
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
