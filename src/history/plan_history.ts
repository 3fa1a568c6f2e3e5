import { posix } from "node:path";
import { outputLines, shortCommit } from "../git/git.ts";
import { details } from "../plan/details.ts";
import { isDataFile, MILESTONES } from "../plan/files.ts";
import { isOpen, type Milestone, type Subtask } from "../plan/milestone.ts";
import { slugOf } from "../plan/parse_milestone.ts";
import type { Plan } from "../plan/read_plan.ts";
import { readBody } from "../plan/subtask_body.ts";
import { NONCE } from "../store/shared/publish.ts";
import type { SharedStore } from "../store/shared/shared_store.ts";
import { readIfExists } from "../system/files.ts";
import { errorIn, type Fault } from "../text/fault.ts";
import { type Commit, readLog, trailersOf } from "./log.ts";

/** How far back `ops check` looks for what a push of the shell helper erased. */
const ERASURE_COMMITS = 1000;

/** A milestone on the shared branch. The times are epoch milliseconds, from its commits. */
export interface Published {
  /** Its file's name, without `.md`. */
  slug: string;
  /** The author of the commit that added it. */
  createdBy: string;
  /** When it was added. */
  createdAt: number;
  /** When it was last changed. */
  updatedAt: number;
}

/** Who published each milestone and when, as of the last fetch. */
export async function publishedMilestones(store: SharedStore): Promise<Map<string, Published>> {
  const published = new Map<string, Published>();
  const settled = new Set<string>();
  for (const { author, time, changes } of await readHistory(store, ["--name-status"])) {
    for (const [status, path = ""] of outputLines(changes).map((row) => row.split("\t"))) {
      const slug = slugOf(path);
      if (settled.has(slug) || !isDataFile(posix.basename(path))) continue;
      if (status !== "D") {
        published.set(slug, { slug, updatedAt: time, ...published.get(slug), createdBy: author, createdAt: time });
      }
      if (status !== "M") settled.add(slug);
    }
  }
  return published;
}

/** The commits that wrote each lock, newest first, under `<milestone> <handle> · <time>`. */
export async function lockTimes(
  store: SharedStore,
  milestones: readonly Milestone[],
): Promise<Map<string, { line: string; time: number }[]>> {
  const times = new Map<string, { line: string; time: number }[]>();
  for (const commit of await readHistory(store, ["-p", "-U0", "-G🔒"], milestones)) {
    for (const { slug, added, removed } of patchesOf(commit)) {
      // A line that was only renumbered or reworded still has the lock that it had.
      const earlier = new Set(removed.map(lockOf));
      for (const line of added.filter((line) => lockOf(line) && !earlier.has(lockOf(line)))) {
        const key = `${slug} ${lockOf(line)?.replace(/ via ops \w+/, "")}`;
        times.set(key, [...times.get(key) ?? [], { line, time: commit.time }]);
      }
    }
  }
  return times;
}

/** When the shared plan first named each commit, in epoch milliseconds. */
export async function firstMentions(
  store: SharedStore,
  mentions: readonly { commit: string; file: string }[],
): Promise<Map<string, number>> {
  const times = new Map<string, number>();
  const wanted = mentions.map(({ commit }) => commit);
  const only = [...new Set(mentions.map(({ file }) => file))].map((file) => ({ file }));
  for (const { changes, time } of await readHistory(store, ["-p", "-U0", `-G${wanted.join("|")}`], only)) {
    for (const commit of wanted) if (changes.includes(commit)) times.set(commit, time);
  }
  return times;
}

/** The claims and approvals that a push of the shell helper, which replaces a whole file, took away and nobody put back. */
export async function erasures(store: SharedStore, plan: Plan): Promise<Fault[]> {
  const faults: Fault[] = [];
  const touched = new Set<string>();
  for (const commit of await readHistory(store, ["-p", "-U0", `--max-count=${ERASURE_COMMITS}`])) {
    const isHelpersPush = commit.subject.startsWith("chore(milestone): sync") && trailersOf(commit, NONCE).length === 0;
    for (const { slug, added, removed } of patchesOf(commit)) {
      for (const line of removed) {
        const [, state, id = ""] = /^- \[(.)\] (\d+\.\d+) /.exec(line) ?? [];
        const milestone = state && isHelpersPush ? plan.find(slug) : undefined;
        // By its title, since it may have been renumbered since.
        const now = milestone &&
          [milestone.byId.get(id) ?? [], milestone.subtasks].flat().find((subtask) =>
            details(subtask).text === textOfLine(line)
          );
        const key = `${slug} ${textOfLine(line)}`;
        const lost = now && !touched.has(key) && lostFrom(line, now);
        if (
          state &&
          (isHelpersPush ||
            !added.some((other) => other.slice(0, 5) === line.slice(0, 5) && textOfLine(other) === textOfLine(line)))
        ) touched.add(key);
        if (!milestone || !now || !lost) continue;
        const push = shortCommit(commit.id);
        faults.push(errorIn(milestone.file, {
          line: milestone.lineAt(now.start),
          message: `${now.id}: ${lost} was erased by ${commit.author}'s push ${push} with the shell helper`,
          fix: state === ">"
            ? `tell the holder; \`ops milestone claim ${slug} ${now.id}\` claims it again`
            : `write [${state}] again, then: ops team push ${slug}`,
        }));
      }
    }
  }
  return faults;
}

function textOfLine(line: string): string {
  return readBody(line.replace(/^- \[.\] \S+ /, "")).text;
}

/** What an erased line had that the subtask now lacks. */
function lostFrom(line: string, now: Subtask): string | undefined {
  const [state, holder] = [line[3], lockOf(line)];
  if (state === "x") return now.state === "x" ? undefined : "its [x]";
  if (!isOpen(now)) return undefined;
  if (state === "~") return "its [~]";
  return holder && !now.body.includes(holder) ? `the claim of ${holder}` : undefined;
}

async function readHistory(
  { branch }: SharedStore,
  flags: string[],
  only?: readonly Pick<Milestone, "file">[],
): Promise<Commit[]> {
  const tip = branch.noted()?.tip;
  if (!tip) return [];
  const paths = only?.slice(0, 1000).map(({ file }) => `:(literal)${branch.pathOf(file)}`) ??
    [`:(glob)${branch.pathOf(MILESTONES).replace(/[*?[\\]/g, "\\$&")}/*.md`];
  // A shallow clone's oldest commit seems to have made everything, which says nothing of who did or when.
  const cutOff = outputLines(readIfExists(`${branch.repository.commonFolder}/shallow`) ?? "");
  return await readLog(branch.git, [tip, ...cutOff.map((commit) => `^${commit}`)], { flags, paths }).catch(() => []);
}

function patchesOf({ changes }: Commit): { slug: string; added: string[]; removed: string[] }[] {
  return changes.split(/^diff --git /m).slice(1).map((patch) => {
    const lines = patch.slice(patch.indexOf("\n@@") + 1).split("\n");
    const marked = (sign: string): string[] =>
      lines.filter((line) => line.startsWith(sign)).map((line) => line.slice(1));
    return { slug: slugOf(/^\+\+\+ (.*?)\t?$/m.exec(patch)?.[1] ?? ""), added: marked("+"), removed: marked("-") };
  });
}

function lockOf(line: string): string | undefined {
  return /`🔒 ?([^`]*)`/.exec(line)?.[1];
}
