import type { Change, ChangeOptions, Unanswered } from "../store/store.ts";
import { refuseWriting } from "./caller.ts";
import { outlasting, type Project, shareStop } from "./project.ts";
import { refreshSnapshots } from "./snapshot.ts";

/** Changes plans or gates, then refreshes the snapshots and tells `notify`. Problems with those are warnings. */
export async function changePlan<T>(project: Project, change: Change<T>, options: ChangeOptions<T>): Promise<T> {
  refuseWriting(project);
  await shareStop(project);
  const { precondition } = project;
  const guarded: Change<T> = (draft) => {
    if (!precondition?.isSpent) precondition?.check(draft);
    return change(draft);
  };
  const unanswered: Unanswered<T>[] = [];
  const { result, draft } = await outlasting(project, () => project.store.change(guarded, { ...options, unanswered }));
  if (precondition) precondition.isSpent = true;
  refreshSnapshots(project, draft);
  const { runner, lines = {} } = project.settings;
  if (draft.writes.size > 0 && [runner, ...Object.values(lines)].some((settings) => settings?.notify)) {
    const { notifyOfChange } = await import("./notify_of_change.ts");
    notifyOfChange(project, draft);
  }
  return result;
}
