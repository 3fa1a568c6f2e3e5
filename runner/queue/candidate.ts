import { commitTree, firstOutput } from "../../src/git/git.ts";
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

type Owned = Pick<Submission, "subtask" | "claim" | "change">;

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

/** What landed in the files that conflict. */
export async function otherSide(
  { host }: Line,
  { parent }: GuardedChange,
  { on, conflicts }: Candidate,
): Promise<string> {
  if (conflicts.length === 0) return "";
  const theirs = await firstOutput(host.project.git, [
    "diff-tree",
    "-r",
    "-p",
    parent,
    on,
    "--",
    ...conflicts.slice(0, 50),
  ], 16_000);
  return host.secrets.mask(`What landed:\n${theirs}`).slice(0, 8000);
}

export function commitTitle(subtask: Subtask): string {
  return oneLine(details(subtask).title) || `Build ${fullId(subtask)}`;
}

function wordingOf({ subtask, claim: { current: { hito, id, token } } }: Owned): Wording {
  return { title: commitTitle(subtask), trailers: [`Task: ${hito}/${id}`, `Claim: ${token}`] };
}
