import type { Change, ChangeOptions } from "../store/store.ts";
import { isOlder, VERSION } from "../system/version.ts";
import { OpsError } from "../text/errors.ts";
import type { Project } from "./project.ts";
import { refreshSnapshots } from "./snapshot.ts";

/** Changes plans or gates, then refreshes the snapshots and tells `notify`. Problems with those join `project.warnings`. */
export async function changePlan<T>(project: Project, change: Change<T>, options: ChangeOptions<T>): Promise<T> {
  refuseWriting(project);
  const { result, draft } = await project.store.change(change, options);
  refreshSnapshots(project, draft);
  const { runner, lines = {} } = project.settings;
  if (draft.writes.size > 0 && [runner, ...Object.values(lines)].some((settings) => settings?.notify)) {
    const { notifyOfChange } = await import("./notify_of_change.ts");
    notifyOfChange(project, draft);
  }
  return result;
}

export function refuseWriting({ settings }: Pick<Project, "settings">): void {
  if (process.env.OPS_TASK !== undefined) {
    throw new OpsError(`plans and gates can't be changed from inside a build (OPS_TASK is ${process.env.OPS_TASK})`, {
      "to go on": "finish the subtask; the runner records it, and only a person opens a gate",
    });
  }
  if (settings.minVersion && isOlder(VERSION, settings.minVersion)) {
    throw new OpsError(`this project's minVersion is ${settings.minVersion}, and this is ops ${VERSION}`, {
      "to go on": "upgrade ops",
    });
  }
}
