import { basename, join, posix } from "node:path";
import type { Agent } from "../../src/agents/agent.ts";
import { firstOutput, nulSeparated } from "../../src/git/git.ts";
import { textOfBlob } from "../../src/git/object_reader.ts";
import { type FileChange, reverting } from "../../src/git/read_changes.ts";
import { inProject, projectPrefix } from "../../src/git/repository.ts";
import { allowAnnotation } from "../../src/plan/subtask_body.ts";
import { withLock } from "../../src/system/lock.ts";
import { type Failure, failure } from "../../src/text/failure.ts";
import { clip, oneLine, shortList } from "../../src/text/plain.ts";
import type { Host } from "../../src/workspace/host.ts";
import { patternFor } from "../../src/workspace/match_paths.ts";
import { instructsAgents } from "../../src/workspace/path_kinds.ts";
import { Workspace, workspaceLock, workspacesFolder } from "../../src/workspace/workspace.ts";
import type { GuardedChange } from "../queue/land.ts";
import type { BrokenChecks } from "../queue/retest.ts";
import { type Answer, type Ask, askAgent } from "./ask_agent.ts";
import { askIn, type Attempt, type Job, type JobResult } from "./job.ts";
import { auditPrompt, reviewPrompt } from "./prompt.ts";

const DIFF_LIMIT = 200_000;
/** An instruction file may pull in another, which may do so in turn. */
const IMPORT_DEPTH = 5;

/** A second opinion on any change. Gives what stands in its way. */
export async function review(
  job: Job,
  attempt: Attempt,
  change: GuardedChange,
): Promise<JobResult | Failure | undefined> {
  const diff = await diffOf(job, change);
  const prompt = (agent: Agent): string => reviewPrompt(job, attempt, { diff, agent });
  const answer = await askJudge(job, attempt, { phase: "review", prompt, change });
  if (answer.kind === "blocked") return failure("the review found problems", answer.question);
  if (answer.kind === "failed") return failure(`the review gave no verdict: ${answer.why}`, answer.output);
  return answer.kind === "finished" ? undefined : answer;
}

/** Asks whether the subtask calls for breaking what was tested before. */
export async function auditChange(
  job: Job,
  attempt: Attempt,
  { change, broken }: { change: GuardedChange; broken: BrokenChecks },
): Promise<{ kind: "passed"; reason: string } | JobResult | Failure> {
  const diff = await diffOf(job, change, broken.paths);
  const prompt = (agent: Agent): string => auditPrompt(job, attempt, { broken, diff, agent });
  const answer = await askJudge(job, attempt, { phase: "audit", prompt, change });
  if (answer.kind === "finished") return { kind: "passed", reason: oneLine(answer.text, 600) || "(no reason given)" };
  if (answer.kind === "over-budget") return answer;
  const [verdict, said] = answer.kind === "blocked"
    ? ["found that the subtask doesn't ask for that", answer.question]
    : [`gave no verdict (${answer.why})`, answer.output];
  const patterns = broken.paths.slice(0, 10).map((path) =>
    patternFor(inProject(projectPrefix(job.host.project), path))
  );
  return failure(
    `with ${shortList(broken.paths, 10)} put back, ${broken.why}; the audit ${verdict}`,
    `${clip(said, 2000)}\n\n${broken.output}\n\nA person can let it through by writing ${
      allowAnnotation(patterns)
    } on the subtask.`.trim(),
  );
}

/** A judge works in a clean copy of the change, under the instruction files of the line and never the builder's. */
function askJudge(
  job: Job,
  attempt: Attempt,
  { change, ...ask }: Pick<Ask, "phase" | "prompt"> & { change: GuardedChange },
): Promise<Answer> {
  const { host } = job;
  const name = basename(job.workspace.folder).replace("build", "judge");
  const workspace = new Workspace(host, join(workspacesFolder(host.project), name));
  return withLock(workspaceLock(host.project, name), async () => {
    const theirs = await instructionsAmong(host, change.parent, change.files);
    await workspace.checkOut(await job.workspace.editTree(change.tree, reverting(theirs)), change.parent);
    return (await askAgent(job, { ...ask, ...askIn(job, attempt.number, workspace) })).answer;
  }, job.signal);
}

/** Those of the changes to a commit that instruct an agent. */
export async function instructionsAmong(
  host: Host,
  commit: string,
  changes: readonly FileChange[],
): Promise<FileChange[]> {
  const instructions = await instructionFiles(host, commit);
  return changes.filter(({ path }) => instructsAgents(path) || instructions.has(path));
}

/** The instruction files of a commit, with those that they link to or pull in with `@path`. */
async function instructionFiles({ project, objects }: Host, commit: string): Promise<Set<string>> {
  let fresh = nulSeparated(await project.git.run(["ls-tree", "-r", "-z", "--name-only", commit])).filter(
    instructsAgents,
  );
  const found = new Set(fresh);
  for (let depth = 0; depth < IMPORT_DEPTH; depth++) {
    const named = await Promise.all(fresh.map(async (path) => {
      const text = await textOfBlob(objects, `${commit}:${path}`) ?? "";
      return (text.match(/(?<=(^|\s)@)[\w./-]*\w|^\S+$/g) ?? []).map((other) => posix.join(posix.dirname(path), other));
    }));
    fresh = named.flat().filter((path) => !found.has(path) && !path.startsWith(".."));
    for (const path of fresh) found.add(path);
  }
  return found;
}

/** The patch of a change, with `first` on top, so that a cut falls on the rest. */
async function diffOf({ host }: Job, { parent, tree }: GuardedChange, first: readonly string[] = []): Promise<string> {
  const named = first.slice(0, 200);
  const scopes = [
    ...named.length > 0 ? [named.map((path) => `:(literal)${path}`)] : [],
    named.map((path) => `:(exclude,literal)${path}`),
  ];
  const args = ["diff-tree", "-r", "-p", "-M", parent, tree, "--"];
  const diff =
    (await Promise.all(scopes.map((scope) => firstOutput(host.project.git, [...args, ...scope], DIFF_LIMIT + 1)))).join(
      "",
    );
  const shown = host.secrets.mask(diff.slice(0, DIFF_LIMIT));
  return diff.length > DIFF_LIMIT ? `${shown}\n[cut here; read the rest in the working tree]` : shown || "(none)";
}
