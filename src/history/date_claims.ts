import { details } from "../plan/details.ts";
import type { Milestone } from "../plan/milestone.ts";
import { type Project, sharedStoreOf } from "../project/project.ts";

/** Gives each shared claim the time of its commit. A lock's own text is on a clock whose zone nobody knows. */
export async function dateClaims(project: Project, milestones: readonly Milestone[]): Promise<void> {
  const store = sharedStoreOf(project);
  const claimed = store ? milestones.filter(({ subtasks }) => subtasks.some(({ state }) => state === ">")) : [];
  if (!store || claimed.length === 0) return;
  const times = await (await import("./plan_history.ts")).lockTimes(store, claimed);
  for (const subtask of claimed.flatMap(({ subtasks }) => subtasks.filter(({ state }) => state === ">"))) {
    const { claim, title } = details(subtask);
    // One person may take several subtasks within a minute of their own clock.
    const commits = claim && times.get(`${subtask.hito} ${claim.handle} · ${claim.time}`);
    if (claim && commits) claim.committedAt = (commits.find(({ line }) => line.includes(title)) ?? commits[0])?.time;
  }
}
