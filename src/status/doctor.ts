import type { Agent } from "../agents/agent.ts";
import { chooseAgents } from "../agents/choose_agent.ts";
import { remoteFailure } from "../git/contact.ts";
import { shortCommit } from "../git/git.ts";
import { gitAsPerson, identityOf } from "../git/identity.ts";
import { hasRemote } from "../git/remote.ts";
import { commitRulesText, detectCommitRules, requireSigner } from "../history/commit_rules.ts";
import { latestCommit } from "../history/tips.ts";
import { chooseLine, chooseLines } from "../line/choose_lines.ts";
import type { Decision } from "../line/decide.ts";
import { previewLine } from "../line/preview.ts";
import { MAIN_LINE } from "../plan/line.ts";
import { fullId } from "../plan/milestone.ts";
import type { Caller } from "../project/caller.ts";
import { type Project, projectOf } from "../project/project.ts";
import { commitRules, lineSettings, requireChecks } from "../settings/line_settings.ts";
import { hasSucceeded, outputOf } from "../system/child.ts";
import { stopwatch } from "../system/clock.ts";
import { detachedEnvironment } from "../system/environment.ts";
import { errorCode, errorMessage, formatDetails, OpsError } from "../text/errors.ts";
import { type Failure, lastLines } from "../text/failure.ts";
import { refuseErrors } from "../text/fault.ts";
import { groupBy } from "../text/group_by.ts";
import { codeSpan, oneLine } from "../text/plain.ts";
import { lacksProgram } from "../workspace/execute.ts";
import { openHost, requireGitVersion } from "../workspace/host.ts";
import { blamesSandbox } from "../workspace/sandbox/refusals.ts";
import { checkCommit } from "../workspace/verify.ts";
import { describeSandbox } from "./describe_sandbox.ts";
import { type Breakage, tryBreaking } from "./try_breaking.ts";

const VERSION_MS = 30_000;
const REMOTE_MS = 15_000;
/** A formatter that checks every file objects to these, and would again after each change that ops makes. */
const PLAN_OR_GATE = /(\.milestones|\bcheckpoints|\bplanning\/human)\/\S+\.md\b/;

/** How much `doctor` examines. */
export interface DoctorOptions {
  /** The default is every line that has a milestone. */
  line?: string;
  /** Doesn't run `setup` and the checks, on the code as it is or on broken code. */
  quick?: boolean;
  /** Aborting it stops the examination. */
  signal?: AbortSignal;
  /** Told of each run of the checks, which may take minutes. */
  onProgress?(text: string): void;
}

/** Says whether a run would start, and what to fix. */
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
    await (await openHost(project)).close();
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
    if (!await hasRemote(git).catch((error) => isNeeded && Promise.reject(error))) {
      if (!isNeeded) return "none, and none is needed";
      const text = `there is no remote \`${git.remote}\` to push to${
        formatDetails({ fix: `git remote add ${git.remote} <url>` })
      }`;
      return { status: store.carriesCode ? "fail" : "warn", text };
    }
    const { code, stderr } = await git.attempt(["ls-remote", git.remote, "HEAD"], { timeoutMs: REMOTE_MS, signal });
    if (code === 0) return `${git.remote} answers`;
    const { message } = remoteFailure(
      git,
      `reach ${git.remote}`,
      stderr.split("\n", 1)[0]?.replace(/\/\/[^/@\s]+@/g, "//") ?? "",
    );
    return { status: isNeeded ? "fail" : "warn", text: message };
  });
}

/** Looks at each line's agent, sandbox and checks. What lines have in common is looked at once. */
async function examineLines(
  project: Project,
  lines: readonly string[],
  options: DoctorOptions,
): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  const once = async (key: unknown[], look: () => Promise<Finding>): Promise<Finding> => {
    const finding = findings.get(JSON.stringify(key)) ?? await look();
    findings.set(JSON.stringify(key), finding);
    return finding;
  };
  for (const line of lines) {
    const settings = lineSettings(project.settings, line);
    for (const { agent } of chooseAgents(settings)) {
      await once(["agent", agent.name], () => examine("agent", () => describeAgent(project, agent)));
    }
    await once(["commits", settings.commit], () => examine("commits", () => describeCommits(project, line)));
    const sandbox = await once([
      "sandbox",
      settings.sandbox,
      settings.network,
      settings.ports,
      settings.readable,
      settings.writable,
      settings.env,
    ], () =>
      examine("sandbox", async () => {
        if (settings.sandbox) return await describeSandbox(project, settings);
        return {
          status: "warn",
          text: "off, so the agent and the checks have all of your rights; see `sandbox: true`",
        };
      }));
    const commit = await latestCommit(project, line).catch(() => undefined);
    const canRun = commit !== undefined && sandbox.status !== "fail" && !options.quick;
    let green: Parameters<typeof tryBreaking>[1] | undefined;
    await once(["checks", settings, commit], () =>
      examine("checks", async () => {
        const checks = requireChecks(settings, line);
        if (checks.length + settings.setup.length + settings.copy.length === 0) return "none, on purpose";
        if (!canRun) return `${checks.join("; ")} (not run)`;
        options.onProgress?.(`running the checks of line ${line} on a clean copy`);
        const elapsed = stopwatch();
        const { failure } = await checkCommit(project, { line, commit, checks, before: commit });
        if (!failure && checks.length > 0) {
          green = { line, commit, checks, greenMs: elapsed(), onProgress: options.onProgress };
        }
        if (!failure) {
          return `${checks.join("; ")} (green at ${shortCommit(commit)})`;
        }
        throw new OpsError(`line ${line} is red at ${shortCommit(commit)}: ${failure.why}`, {
          output: lastLines(failure.output),
          fix: fixFor(failure),
        });
      }));
    const request = green;
    if (request) {
      await once(
        ["breaking", settings, commit],
        () => examine("checks", async () => describeBreakages(await tryBreaking(project, request))),
      );
    }
  }
  return [...findings.values()];
}

function fixFor(failure: Failure): string {
  if (blamesSandbox(failure)) return "change those settings";
  const remedy = lacksProgram(failure)
    ? "install that program and put it on PATH"
    : PLAN_OR_GATE.test(failure.output)
    ? "have your formatter or linter skip .milestones/, checkpoints/ and planning/, and commit that"
    : "commit a fix";
  return `${remedy}, or correct \`verify\` and \`setup\` in .milestones/config.yml`;
}

/** One file that no test reaches is common. When that is half of those tried, the checks say little. */
function describeBreakages(breakages: readonly Breakage[]): string | Omit<Finding, "topic"> {
  if (breakages.length === 0) return "no source file was found to break, so it isn't known whether they can fail";
  const text = [...groupBy(breakages, ({ noticedBy }) => noticedBy)].map(([check, some]) => {
    const outcome = check === undefined ? "they stay green" : `${codeSpan(oneLine(check, 60))} fails`;
    return `${outcome} when ${some.map(({ path }) => oneLine(path)).join(" or ")} is broken`;
  }).join("\n");
  if (2 * breakages.filter(({ noticedBy }) => noticedBy).length > breakages.length) return text;
  const fix = "broken work could land: set `verify` in .milestones/config.yml to tests that cover that code";
  return { status: "warn", text: text + formatDetails({ fix }) };
}

async function describeCommits(project: Project, line: string): Promise<string | Omit<Finding, "topic">> {
  const settings = lineSettings(project.settings, line);
  const [set, detected] = [commitRules(settings), await detectCommitRules(project)];
  await requireSigner({ ...project, git: await gitAsPerson(project) }, line);
  const text = `${set.style}, ${set.sign ? "signed" : "not signed"}`;
  const signs = [
    detected.style && set.style !== detected.style && "the repository has commitlint",
    detected.sign && !set.sign && "your own commits are signed",
  ].filter(Boolean);
  if (signs.length === 0) return text;
  const fix = `under \`runner:\` in .milestones/config.yml, write: ${
    commitRulesText({ ...settings.commit, ...detected })
  }`;
  return { status: "warn", text: `${text}, but ${signs.join(" and ")}${formatDetails({ fix })}` };
}

async function describeAgent({ root }: Project, agent: Agent): Promise<string> {
  const program = agent.locate?.();
  if (!program) return `the command \`${agent.name}\``;
  const options = { cwd: root, env: detachedEnvironment(), timeoutMs: VERSION_MS };
  const { exit, stdout, stderr } = await outputOf([program, "--version"], options);
  if (hasSucceeded(exit)) return `${oneLine(String(stdout), 80)} at ${program}`;
  throw new OpsError(`${program} --version fails`, {
    output: lastLines(String(stderr)),
    fix: agent.install ?? `install ${agent.name} again`,
  });
}

/** A part of the setup that `doctor` examines. */
export type Topic = "git" | "identity" | "settings" | "plan" | "agent" | "commits" | "sandbox" | "checks" | "remote";

/** `fail` keeps a run from starting. Unless all is well, `text` ends with the fix. */
export interface Finding {
  /** Several findings may share one. */
  topic: Topic;
  /** A run starts in spite of a `warn`. */
  status: "ok" | "warn" | "fail";
  /** What was found, for a person. */
  text: string;
}

/** What `look` says, or the error that a run would have stopped with. */
async function examine(topic: Topic, look: () => Promise<string | Omit<Finding, "topic">>): Promise<Finding> {
  try {
    const seen = await look();
    return typeof seen === "string" ? { topic, status: "ok", text: seen } : { topic, ...seen };
  } catch (error) {
    if (!(error instanceof OpsError) && errorCode(error) === undefined) throw error;
    return { topic, status: "fail", text: errorMessage(error) };
  }
}
