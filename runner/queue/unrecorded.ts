import { projectPrefix } from "../../src/git/repository.ts";
import { claimTokens, type Commit, readLog, trailersOf } from "../../src/history/log.ts";
import { type Landing, landingsOf } from "../../src/journal/landings.ts";
import { details } from "../../src/plan/details.ts";
import { fullId, type Subtask } from "../../src/plan/milestone.ts";
import type { Project } from "../../src/project/project.ts";
import { commitSubject } from "../../src/text/commit_message.ts";
import { NO_COST } from "../../src/text/format.ts";
import { commitTitle } from "./candidate.ts";

interface Unrecorded {
  subtask: Subtask;
  commit: Commit;
  token: string;
}

/** The commits of a line that built one of `subtasks`, which are of one milestone, and that this clone knows nothing of. */
export async function unrecordedCommits(
  project: Project,
  subtasks: readonly Subtask[],
  range: { tip: string; base: string },
): Promise<Unrecorded[]> {
  const hito = subtasks[0]?.hito;
  if (hito === undefined) return [];
  const commits = await readLog(project.git, [range.tip, `^${range.base}`], {
    flags: ["--reverse", "-F", `--grep=Task: ${hito}/`],
    paths: [`:(literal)${projectPrefix(project) || "."}`],
  });
  const known = new Set(landingsOf(project, hito).map(({ token }) => token));
  const byId = new Map(subtasks.map((subtask) => [fullId(subtask), subtask]));
  return commits.flatMap((commit) => {
    const [subtask, token] = [byId.get(trailersOf(commit, "Task").at(-1) ?? ""), claimTokens(commit).at(-1)];
    if (!subtask || !token || known.has(token)) return [];
    const subjects = (["plain", "conventional"] as const).map((style) =>
      commitSubject(style, { title: commitTitle(subtask) })
    );
    return subjects.includes(commit.subject) ? [{ subtask, commit, token }] : [];
  });
}

/** All that a commit alone tells of its landing. */
export function landingFrom(line: string, { subtask, commit, token }: Unrecorded): Landing {
  return {
    ...{ token, handle: commit.author, commit: commit.id, isSatisfied: false },
    ...{ line, hito: subtask.hito, id: subtask.id, text: details(subtask).text },
    ...{ diffstat: { files: 0, added: 0, removed: 0 }, files: [], alteredTests: [], checks: [] },
    ...{ attempts: 0, cost: NO_COST },
  };
}
