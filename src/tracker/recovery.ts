import { resolveCommits, shortCommit } from "../git/git.ts";
import { LABELS } from "../line/evidence.ts";
import { details } from "../plan/details.ts";
import { bulletOf } from "../plan/entries.ts";
import { isCancelled, isOpen, type Milestone, type State, type Subtask } from "../plan/milestone.ts";
import { readRunner } from "../plan/read_details.ts";
import type { Caller } from "../project/caller.ts";
import { projectOf } from "../project/project.ts";
import { groupBy } from "../text/group_by.ts";
import { lazy } from "../text/lazy.ts";
import { heldClaim, isAnothers, staleAdvice } from "./claims.ts";
import { type Opened, openMilestone } from "./open_milestone.ts";
import { IDLE_HOURS } from "./resume.ts";
import { titleOf } from "./subtask_entries.ts";
import { traceFinder, type Traces } from "./traces.ts";
import { type EvidenceSources, isOnDisk, readSources } from "./working_copy.ts";

/** A box that git and the disk disagree with. A move to `[~]` still has to pass the checks. */
export interface Proposal {
  /** The milestone's slug. */
  hito: string;
  /** The subtask's `X.Y`. */
  id: string;
  /** The subtask's; the proposal isn't applied once that has changed. */
  title: string;
  /** What its box holds. */
  from: State;
  /** What the evidence says that it should hold. */
  to: " " | ">" | "~";
  /** That evidence, in words. */
  why: string;
  /** The one that holds the work, when the evidence is a commit. */
  commit?: string;
  /** `restore` writes a landing's record again. A `guess`, like a `downgrade`, is only ever made on a person's word. */
  kind: "restore" | "upgrade" | "guess" | "downgrade";
}

/** What git and the disk say of a milestone's boxes. */
export interface Recovery {
  /** For `applyProposals`. */
  proposals: Proposal[];
  /** What is wrong and is nobody's to change from here. */
  alerts: string[];
}

type StateMove = Pick<Proposal, "to" | "why" | "commit" | "kind">;

/** Compares a milestone's boxes with git and the disk, and applies nothing. */
export async function recoveryOf(caller: Caller, name: string): Promise<Recovery> {
  const project = await projectOf(caller);
  const opened = await openMilestone(project, name);
  return proposeRecovery(await readSources(project, opened.files), opened);
}

/** Compares a milestone's boxes with git and the disk. It proposes nothing for `[x]`, `[-]` or another's claim. */
export async function proposeRecovery(
  sources: EvidenceSources,
  { milestone, forgotten }: Omit<Opened, "files">,
): Promise<Recovery> {
  const recovery: Recovery = { proposals: [], alerts: [] };
  if (isCancelled(milestone)) return recovery;
  const tracesOf = traceFinder(sources, milestone);
  const lost = await lostCommits(sources, milestone);
  const restored = new Set(forgotten.map(({ commit, text }) => `${shortCommit(commit)} ${text}`));
  const namers = lazy(() =>
    groupBy(milestone.subtasks.filter(isOpen).flatMap((subtask) => tracesOf(subtask).present), (path) => path)
  );

  const propose = (subtask: Subtask, move: StateMove | undefined, from = subtask.state): void => {
    if (move) recovery.proposals.push({ hito: subtask.hito, id: subtask.id, title: titleOf(subtask), from, ...move });
  };
  const ownChangeIn = (own: Traces): string | undefined =>
    own.present.find((path) => own.changed.includes(path) && namers().get(path)?.length === 1);
  for (const subtask of milestone.subtasks) {
    const { hito, id, state } = subtask;

    if (isAnothers(subtask, sources.identity.handle)) {
      const stale = staleAdvice(subtask);
      if (stale) recovery.alerts.push(`${stale.text}; ${stale.command}`);
    } else if (isOpen(subtask)) {
      const own = tracesOf(subtask);
      const ownChange = own.changed.length === 0 ? undefined : ownChangeIn(own);
      propose(subtask, upgrade(subtask, own, ownChange) ?? abandoned(sources, subtask, own));
    } else if (state === "~") {
      const { commit = "", text } = details(subtask);
      if (restored.has(`${commit} ${text}`)) {
        propose(
          subtask,
          { kind: "restore", to: "~", why: `it landed as ${commit}, and the file lost that record` },
          " ",
        );
        continue;
      }
      if (commit && !lost.has(commit)) continue;
      const pending = tracesOf(subtask);
      const isLanding = pending.entries.some((entry) => readRunner(bulletOf(entry, LABELS.by)).token);
      // In a team, the work may be in a clone that this one has never seen.
      const mayBeElsewhere = isLanding || sources.project.store.isShared || details(subtask).pullRequests.length > 0;
      if (commit && mayBeElsewhere) {
        recovery.alerts.push(
          `${id} names ${commit}, which isn't in this clone; to fetch it or find it in the base, and approve it: ops milestone done ${hito} ${id}`,
        );
      } else if (!mayBeElsewhere) propose(subtask, unproven(sources, pending, commit));
    }
  }
  return recovery;
}

/** Whether anything at all shows work on a subtask. */
export function hasTrace({ copy }: EvidenceSources, traces: Traces): boolean {
  return traces.recorded.length > 0 || traces.naming.length > 0 || traces.sinceClaim.length > 0 ||
    traces.present.length > 0 ||
    traces.touched.some((path) => isOnDisk(copy, path));
}

function upgrade(subtask: Subtask, traces: Traces, ownChange: string | undefined): StateMove | undefined {
  const naming = traces.naming[0];
  if (subtask.state === " " && !naming && !ownChange) return undefined;
  const [{ wave }, [since]] = [details(subtask), traces.sinceClaim];
  const isWhole = traces.missing.length === 0 && (!wave || wave.finished >= wave.total);
  const named = naming && `${shortCommit(naming.id)} names it`;
  if (named && isWhole) return { kind: "upgrade", to: "~", why: `the commit ${named}`, commit: naming.id };
  if (subtask.state === " ") {
    return {
      kind: "upgrade",
      to: ">",
      why: named ? `the commit ${named}` : `${ownChange}, which it names, has changes`,
    };
  }
  if (!isWhole) {
    // Its counter may be behind, but the files may also be older than its last wave.
    const isAllThere = traces.missing.length === 0 && traces.present.length > 0;
    return isAllThere
      ? { kind: "guess", to: "~", why: "its waves aren't counted as done, but every file that it names is there" }
      : undefined;
  }
  if (ownChange && !traces.isUnchanged) {
    return { kind: "upgrade", to: "~", why: `every file that it names is there, and ${ownChange} has changes` };
  }
  if (!since || traces.changed.length > 0) return undefined;
  return { kind: "guess", to: "~", why: `you committed ${shortCommit(since.id)} after claiming it`, commit: since.id };
}

function abandoned(sources: EvidenceSources, subtask: Subtask, traces: Traces): StateMove | undefined {
  if (subtask.state !== ">") return undefined;
  const hours = heldClaim(subtask, new Date())?.hours ?? IDLE_HOURS;
  if (hours < IDLE_HOURS || traces.changed.length > 0 || hasTrace(sources, traces)) {
    return undefined;
  }
  return { kind: "downgrade", to: " ", why: "no commit, change or file shows any work on it" };
}

function unproven(sources: EvidenceSources, traces: Traces, lostCommit: string): StateMove | undefined {
  const { copy } = sources;
  const isInHistory = (path: string): boolean => copy.commits.some(({ files }) => files.includes(path));
  const gone = traces.touched.find((path) =>
    !isOnDisk(copy, path) && !copy.changed.includes(path) && !isInHistory(path)
  );
  const isCommitted = traces.recorded.length + traces.naming.length > 0;
  const absent = gone ?? (isCommitted || traces.touched.length > 0 ? undefined : traces.missing[0]);
  if (absent) return { kind: "downgrade", to: ">", why: `${absent} is missing` };
  if (hasTrace(sources, traces) || traces.touched.length + traces.changed.length > 0) return undefined;
  const why = lostCommit ? `its commit ${lostCommit} doesn't exist` : "no commit, change or file shows its work";
  return { kind: "downgrade", to: ">", why };
}

async function lostCommits({ project, copy }: EvidenceSources, milestone: Milestone): Promise<Set<string>> {
  const listed = new Set(copy.commits.map(({ id }) => id.slice(0, 7)));
  const unlisted = milestone.subtasks.flatMap((subtask) => subtask.state === "~" ? details(subtask).commit ?? [] : [])
    .filter((commit) => !listed.has(commit.slice(0, 7)));
  const found = project.repository ? await resolveCommits(project.git, unlisted) : [];
  return new Set(unlisted.filter((_, index) => !found[index]));
}
