import { resolveCommits } from "../../src/git/git.ts";
import { currentSituation } from "../../src/line/current_situation.ts";
import { findMilestone } from "../../src/plan/find_milestone.ts";
import { type Project, projectOf, readFiles } from "../../src/project/project.ts";
import { changedFiles } from "../../src/review/changed_files.ts";
import { reviewPacket } from "../../src/review/packet.ts";
import { REMOTE_POLL_MS } from "../../src/store/store.ts";
import { OpsError } from "../../src/text/errors.ts";
import { milestoneView } from "./milestone_view.ts";
import { planView } from "./plan_view.ts";
import { openRunsView } from "./runs_view.ts";
import { planVersion, runsVersion } from "./versions.ts";

export type Queries = ReadonlyMap<string, (parameters: URLSearchParams) => unknown>;

/** What the page may ask. It polls `api/versions`, and asks for the rest only when one of those has changed. */
export function openQueries(opened: Project): Queries {
  async function project(): Promise<Project> {
    const { store } = opened = await projectOf(opened);
    // However often the page looks, a shared plan's remote is asked no more than a waiting run asks it.
    const read = () => store.read({ maxAgeMs: REMOTE_POLL_MS, waits: false });
    return { ...opened, store: { ...store, read }, warn: () => {} };
  }
  const queries: Record<string, (parameters: URLSearchParams) => unknown> = {
    "api/versions": async () => ({
      plan: planVersion(opened, await readFiles(await project())),
      runs: runsVersion(opened),
    }),
    "api/plan": async () => planView(await project()),
    "api/runs": openRunsView(opened),
    "api/packet": async (parameters) => reviewPacket(await project(), parameters.get("hito") ?? ""),
    async "api/milestone"(parameters) {
      const situation = await currentSituation(await project());
      const milestone = findMilestone(situation.files, parameters.get("hito") ?? "");
      return milestoneView(situation, milestone, Number(parameters.get("page")) || undefined);
    },
    async "api/diff"(parameters) {
      const named = parameters.get("commit") ?? "";
      const [commit] = await resolveCommits(opened.git, /^[0-9a-f]{7,64}$/.test(named) ? [named] : []);
      if (!commit) throw new OpsError("there is no such commit");
      return (await changedFiles(opened.git, [commit], { withPatches: true })).get(commit);
    },
  };
  return new Map(Object.entries(queries));
}
