import { shortCommit } from "../git/git.ts";
import { identityOf } from "../git/identity.ts";
import { LABELS } from "../line/evidence.ts";
import { readSituation } from "../line/situation.ts";
import { details } from "../plan/details.ts";
import { addEntry } from "../plan/edit_milestone.ts";
import { findMilestone } from "../plan/find_milestone.ts";
import { appendToPhase } from "../plan/insert_subtask.ts";
import { awaitsApproval, fullId, isCancelled, isOpen, type Subtask } from "../plan/milestone.ts";
import { subtaskBody } from "../plan/subtask_body.ts";
import { changePlan } from "../project/change_plan.ts";
import type { Project } from "../project/project.ts";
import { type Failure, quotedOutput } from "../text/failure.ts";
import { oneLine, shortList } from "../text/plain.ts";
import { createMilestone } from "../tracker/new_milestone.ts";
import { signCheckpoints } from "./approve.ts";
import type { LineCommit } from "./line_commits.ts";
import { keptCodeBullet, nameOfStray, revertsLine, type Stray } from "./strays.ts";

/** Records that a person wants the code of cancelled work to stay. */
export async function recordKeeping(project: Project, slug: string, strays: readonly Stray[]): Promise<void> {
  const { handle } = await identityOf(project.git);
  await changePlan(project, (draft) => {
    const milestone = findMilestone(draft, slug);
    const entry = {
      summary: `The code of ${shortList(strays.map(nameOfStray), 10)} stays`,
      bullets: [`${LABELS.by}: ${handle}`, keptCodeBullet(strays)],
    };
    draft.edit(milestone, [addEntry(milestone, entry, draft.now)]);
  }, { summary: `keep the code of ${slug}` });
}

/**
 * Adds the subtask that takes cancelled code out where a revert can't, and gives its full id. A milestone that is
 * cancelled itself is never built, so then it goes into the one that the code would ship with, or a new one.
 */
export async function addRemoval(
  project: Project,
  { slug, strays, commits, failure }: {
    slug: string;
    strays: readonly Stray[];
    commits: readonly LineCommit[];
    failure: Failure;
  },
): Promise<string> {
  const [{ handle: by }, { settings }] = [await identityOf(project.git), project];
  const text = `Remove the code of ${shortList(strays.map(nameOfStray), 10)}`;
  const notes = [
    "A person cancelled this work. Take out what these commits added, and keep all else working:",
    ...strays.map(({ commit }) => `> ${shortCommit(commit.id)} ${oneLine(commit.subject, 200)}`),
    `It takes more than git, since ${oneLine(failure.why, 1000)}.`,
    quotedOutput(failure),
    ...strays.map(revertsLine),
  ].filter(Boolean).join("\n");
  const behind = new Set(
    commits.slice(Math.max(0, commits.findIndex((commit) => commit === strays[0]?.commit))).map(({ hito }) => hito),
  );
  return changePlan(project, (draft) => {
    const own = findMilestone(draft, slug);
    const host = [own, ...readSituation(draft, settings).milestonesOf(own.line)].find((one) =>
      !isCancelled(one) && (one === own || one.subtasks.some(isOpen) || (behind.has(one.slug) && awaitsApproval(one)))
    );
    if (!host) {
      const outline = {
        name: text,
        slug: `${slug}-removal`,
        objective: `${text}.`,
        line: own.line,
        phases: [{ subtasks: [{ text, notes }] }],
      };
      return fullId(createMilestone(draft, outline, settings).subtasks[0] as Subtask);
    }
    const roles = details(host.subtasks.at(-1) as Subtask).roles;
    const { id, splice } = appendToPhase(host, { body: subtaskBody(text, { after: [], roles }), notes });
    draft.edit(host, [splice]);
    signCheckpoints(draft, { milestone: host, settings }, {
      by,
      verb: `Opened for ${id}, which removes cancelled code,`,
    });
    return `${host.slug}/${id}`;
  }, { summary: `remove the code of ${slug}` });
}
