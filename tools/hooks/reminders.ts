import { openGit } from "../../src/git/git.ts";
import { identityOf } from "../../src/git/identity.ts";
import { readLog } from "../../src/history/log.ts";
import { uncommittedCode } from "../../src/history/uncommitted_code.ts";
import { details } from "../../src/plan/details.ts";
import { MILESTONES } from "../../src/plan/files.ts";
import { fullId, type Milestone, statusOf } from "../../src/plan/milestone.ts";
import { readPlan } from "../../src/plan/read_plan.ts";
import { openProject, type Project } from "../../src/project/project.ts";
import { snapshotOf } from "../../src/project/snapshot.ts";
import { clip, plainText, shellWord } from "../../src/text/plain.ts";
import type { Conversation } from "./conversation.ts";

const SNAPSHOTS_SHOWN = 3;
const SNAPSHOT_LIMIT = 3000;

/** The snapshots of the milestones that were worked on last. */
export async function openingSnapshots(cwd: string | undefined): Promise<string> {
  const { milestones } = await readWithoutWaiting(cwd);
  const active = milestones.filter((milestone) => statusOf(milestone) === "in-progress")
    .sort((a, b) => b.updated.localeCompare(a.updated));
  return active.slice(0, SNAPSHOTS_SHOWN).map((milestone) => {
    const snapshot = clip(plainText(snapshotOf(milestone, new Date())).trim(), SNAPSHOT_LIMIT);
    return `${snapshot}\nTo resume it: ops milestone show ${shellWord(milestone.slug)}`;
  }).join("\n\n");
}

/** Says, once a conversation for each claim, that code changed under this person's claim. */
export async function endReminder(cwd: string | undefined, conversation: Conversation): Promise<string | undefined> {
  const { project, milestones } = await readWithoutWaiting(cwd);
  const held = milestones.flatMap(({ subtasks }) => subtasks.filter(({ state }) => state === ">"));
  if (held.length === 0 || !project.repository) return undefined;
  const git = openGit(project.repository.worktree);
  const [{ handle }, uncommitted] = await Promise.all([identityOf(git), uncommittedCode(project, git)]);
  const commands: string[] = [];
  for (const subtask of held) {
    const { claim } = details(subtask);
    if (claim?.handle !== handle || claim.token) continue;
    const since = { flags: ["-1", `--since=${claim.time}:00`], paths: [`:(exclude,glob)**/${MILESTONES}/**`] };
    const hasChanged = uncommitted.length > 0 || (await readLog(git, ["HEAD"], since).catch(() => [])).length > 0;
    if (hasChanged && conversation.isFirst(`reminded-${fullId(subtask)}`)) {
      commands.push(`ops milestone end ${shellWord(subtask.hito)} ${subtask.id}`);
    }
  }
  if (commands.length === 0) return undefined;
  return `Code changed under a claim. If this sitting is over, record it with: ${commands.join("; ")}\n` +
    "If the work goes on, or waits for the person, only tell them that this is still to do.";
}

async function readWithoutWaiting(cwd: string | undefined): Promise<{ project: Project; milestones: Milestone[] }> {
  const project = await openProject({ cwd, toleratesFaults: true });
  const { files } = await project.store.read({ maxAgeMs: Infinity });
  return { project, milestones: readPlan(files).milestones };
}
