import { currentSituation } from "../../src/line/current_situation.ts";
import type { Situation } from "../../src/line/situation.ts";
import type { Milestone } from "../../src/plan/milestone.ts";
import { type Project, projectOf, readFiles } from "../../src/project/project.ts";
import { objectiveOf } from "../../src/project/snapshot.ts";
import { packetOf } from "../../src/review/packet.ts";
import { report } from "../../src/status/report.ts";
import { REMOTE_POLL_MS } from "../../src/store/store.ts";
import { followAccounts } from "./accounts.ts";
import { patchOf, wholeChanges } from "./changes_view.ts";
import { graphView } from "./graph_view.ts";
import { milestoneCard } from "./line_view.ts";
import { openPlanView } from "./plan_view.ts";
import { readNotes } from "./review_notes.ts";
import { claimsOn, outputView, runsView } from "./runs_view.ts";
import { exactMilestone, exactWork, gateShownAs, seenInGate, seenInReview } from "./seen.ts";
import { subtaskView } from "./subtask_view.ts";
import { notesVersion, planVersion, runsVersion } from "./versions.ts";

type QueryParameters = Record<string, string>;

export type Queries = ReturnType<typeof openQueries>;

/** What the page may ask. It polls `versions`, and asks for the rest only when one of those has changed. */
export function openQueries(opened: Project, isReadOnly: boolean) {
  const accountOf = followAccounts(opened);
  const planView = openPlanView(accountOf);

  /** Broken settings are shown on the overview, and refuse whatever would have to guess at them. */
  async function project({ toleratesFaults = false } = {}): Promise<Project> {
    const { store } = opened = await projectOf({ ...opened, toleratesFaults });
    // However often the page looks, a shared plan's remote is asked no more than a waiting run asks it.
    const read = () => store.read({ maxAgeMs: REMOTE_POLL_MS, waits: false });
    return { ...opened, store: { ...store, read }, warn: () => {} };
  }
  const asItIs = (): Promise<Project> => project({ toleratesFaults: true });
  async function named(hito = ""): Promise<[Situation, Milestone]> {
    const situation = await currentSituation(await project());
    return [situation, exactMilestone(situation.files, hito)];
  }

  return {
    async versions() {
      const now = await asItIs();
      const plan = planVersion(now, await readFiles(now));
      return { plan, runs: runsVersion(now, accountOf), notes: notesVersion(now), isReadOnly };
    },
    plan: async () => planView(await asItIs()),
    runs: ({ also = "" }: QueryParameters) => runsView(opened, accountOf, also.split(" ")),
    attempts: ({ task = "" }: QueryParameters) => claimsOn(opened, accountOf, task),
    output: (parameters: QueryParameters) => outputView(opened, parameters),
    report: ({ since }: QueryParameters) => report(opened, { since: since || undefined }),
    async milestone({ hito }: QueryParameters) {
      const [, milestone] = await named(hito);
      return { ...milestoneCard(milestone), line: milestone.line, objective: objectiveOf(milestone) };
    },
    graph: async ({ hito, page }: QueryParameters) => graphView(...await named(hito), Number(page) || undefined),
    subtask: async ({ hito, id = "" }: QueryParameters) => subtaskView(...await named(hito), id),
    async packet({ hito = "" }: QueryParameters) {
      const now = await project();
      const work = await exactWork(now, hito);
      const packet = await packetOf(now, work);
      const { checkpoint } = packet;
      const gate = checkpoint && !checkpoint.isResolved
        ? gateShownAs(work.situation.files, checkpoint.file)
        : undefined;
      return { ...packet, seen: seenInReview(work, packet), seenGate: gate && seenInGate(gate) };
    },
    async changes({ hito = "" }: QueryParameters) {
      const now = await project();
      return wholeChanges(now, await exactWork(now, hito));
    },
    patch: (parameters: QueryParameters) => patchOf(opened.git, parameters),
    notes: ({ hito = "" }: QueryParameters) => readNotes(opened, hito),
  };
}
