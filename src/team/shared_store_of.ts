import type { Project } from "../project/project.ts";
import type { SharedStore } from "../store/shared/shared_store.ts";

/** The project's store, when it is shared. Asking loads none of the team's code. */
export function sharedStoreOf(project: Project): SharedStore | undefined {
  return project.store.isShared ? project.store as SharedStore : undefined;
}

/** Why a project works solo, in the shell helper's words. */
export function soloReason(project: Project): "noop:disabled" | "noop:not-git" | "noop:no-remote" {
  if (!project.settings.milestone_sync?.enabled) return "noop:disabled";
  return project.repository || project.centralStore ? "noop:no-remote" : "noop:not-git";
}
