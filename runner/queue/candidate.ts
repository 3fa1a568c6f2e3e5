import { commitTree, firstOutput, shortCommit } from "../../src/git/git.ts";
import { readLog, trailersOf } from "../../src/history/log.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import type { Wording } from "../../src/text/commit_message.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { GuardedChange, Submission } from "./land.ts";
import { commitOnLine, type Line } from "./line.ts";
import type { Ground } from "./place.ts";

/** A change on top of some ground. With no change, `commit` is that ground itself. */
export interface Candidate extends Ground {
  tree: string;
  conflicts: string[];
  commit: string;
}

type Owned = Pick<Submission, "subtask" | "claim" | "change"> & Partial<Pick<Submission, "told">>;

export async function candidateOn(line: Line, work: Owned, ground: Ground): Promise<Candidate> {
  const [{ change }, { tip, on }] = [work, ground];
  if (change.files.length === 0) return { ...ground, tree: on, conflicts: [], commit: on };
  const commitOn = (tree: string): Promise<string> =>
    commitOnLine(line, tree, { parents: [on], wording: wordingOf(work) });
  if (on === change.parent) return { ...ground, tree: change.tree, conflicts: [], commit: await commitOn(change.tree) };
  const own = await commitTree(line.host.project.git, change.tree, {
    parents: [change.parent],
    message: "The change\n",
  });
  const { tree, conflicts } = await line.branch.replay({ commit: own, parent: change.parent }, tip, on);
  const isEmpty = tree === await line.host.objects.resolve(`${on}^{tree}`);
  return { ...ground, tree, conflicts, commit: isEmpty ? on : await commitOn(tree) };
}

/** As `candidateOn`, but it pins what it makes, and gives the last one again while the ground and the number stand. */
export function candidateMaker(line: Line, submission: Submission): (ground: Ground) => Promise<Candidate> {
  let last: { id: string; candidate: Candidate } | undefined;
  return async (ground) => {
    const { id } = submission.claim.current;
    if (last?.id !== id || last.candidate.on !== ground.on) {
      last = { id, candidate: await candidateOn(line, submission, ground) };
      submission.pin(last.candidate.commit);
    }
    return { ...last.candidate, isFromLine: undefined, ...ground };
  };
}

/** What came between a change and the line, if a candidate can't be made of it. */
export function clashOf(
  { branch }: Line,
  change: GuardedChange,
  { on, commit, conflicts }: Candidate,
): string | undefined {
  if (conflicts.length > 0) {
    return `the change conflicts with work that landed on ${branch.name} meanwhile, in ${conflicts.join(", ")}`;
  }
  const isEmptied = commit === on && change.files.length > 0;
  return isEmptied
    ? `the very same change landed on ${branch.name} meanwhile, so nothing is left of this one`
    : undefined;
}

/** Which subtasks changed the files that conflict between two commits of the line, and how. */
export async function otherSide(
  { host }: Line,
  { parent, on, conflicts }: { parent: string; on: string; conflicts: readonly string[] },
): Promise<string> {
  if (conflicts.length === 0) return "";
  const [{ git }, paths] = [host.project, conflicts.slice(0, 50).map((path) => `:(literal)${path}`)];
  const [commits, patch] = await Promise.all([
    readLog(git, [on, `^${parent}`], { flags: ["--no-merges", "-10"], paths }),
    firstOutput(git, ["diff-tree", "-r", "-p", parent, on, "--", ...paths], 16_000),
  ]);
  const names = commits.reverse().map((commit) =>
    `- ${oneLine(`${trailersOf(commit, "Task").at(-1) ?? shortCommit(commit.id)} ${commit.subject}`, 200)}`
  );
  return host.secrets.mask(`What landed there:\n${names.join("\n")}\n\n${patch}`).slice(0, 8000);
}

export function commitTitle(subtask: Subtask): string {
  return oneLine(details(subtask).title) || `Build ${fullId(subtask)}`;
}

function wordingOf({ subtask, told, claim: { current: { hito, id, token } } }: Owned): Wording {
  return { title: commitTitle(subtask), body: told?.summary, trailers: [`Task: ${hito}/${id}`, `Claim: ${token}`] };
}
