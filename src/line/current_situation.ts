import * as z from "zod/mini";
import { dateClaims } from "../history/date_claims.ts";
import { workOnLine } from "../history/work_on_line.ts";
import { records } from "../journal/records.ts";
import { Draft } from "../plan/draft.ts";
import type { Files } from "../plan/files.ts";
import { type Project, readFiles } from "../project/project.ts";
import { ifPossible } from "../system/files.ts";
import { buildDigest } from "../system/version.ts";
import { KNOWN_FRONT_MATTER } from "../text/front_matter.ts";
import { isMapping, type YamlMapping } from "../text/yaml.ts";
import { decide, type Decision } from "./decide.ts";
import { recordedWork } from "./recorded_work.ts";
import { forgottenLandings, restoreLandings } from "./restore.ts";
import { readSituation, type Situation } from "./situation.ts";

/** With fewer new front matters than this, saving would cost more than it gains. */
const WORTH_SAVING = 16;

type MemoEntry = [yaml: string, fields: YamlMapping];

// The entries are checked by hand, since a schema for each would cost about what the memo saves.
const isEntry = (entry: unknown): boolean =>
  Array.isArray(entry) && typeof entry[0] === "string" && isMapping(entry[1]);
const memoSchema = z.object({
  build: z.string(),
  entries: z.custom<MemoEntry[]>((entries) => Array.isArray(entries) && entries.every(isEntry)),
});

/** The plan and gates as a run would see them, with any forgotten landing restored in memory. */
export async function currentSituation(project: Project, options?: { namesGates?: boolean }): Promise<Situation> {
  const files = await readFiles(project, options);
  const situation = quickSituation(project, files);
  const forgotten = await forgottenLandings(project, situation.plan);
  if (forgotten.length === 0) return situation;
  const draft = new Draft(files, new Date());
  const names = restoreLandings(draft, forgotten).map(({ file }) => files.shown(file)).join(", ");
  project.warn(`${names} is older than the work that landed; the next run restores its records`);
  return readSituation(draft, project.settings);
}

/** All that a person may want to know of a line, gates or not. */
export async function lookAtLine(
  project: Project,
  situation: Situation,
  line: string,
  milestone?: string,
): Promise<Decision> {
  const assumed = decide(situation, { line, milestone, looksPastGates: true });
  const dating = assumed.milestone && dateClaims(project, [assumed.milestone]);
  return (await Promise.all([confirmDecision(project, assumed), dating]))[0];
}

/** Asks git about the commits that a decision assumed, but for the `known` ones, and decides again if one is missing. */
export async function confirmDecision(
  project: Project,
  decision: Decision,
  known: Set<string> = new Set(),
): Promise<Decision> {
  const unknown = decision.reliesOn.filter((commit) => !known.has(commit));
  const present = await workOnLine(project, decision.question.line, unknown);
  const missing = [...decision.namers].flatMap(([commit, subtask]) =>
    known.has(commit) || present.has(commit)
      ? []
      : recordedWork(decision.situation.plan.find(subtask.hito), subtask) ?? []
  );
  if (missing.length > 0) {
    const { squashedOnLine } = await import("./squashed_on_line.ts");
    for (const commit of await squashedOnLine(project, decision.question.line, missing)) present.add(commit);
  }
  for (const commit of present) known.add(commit);
  const question = { ...decision.question, hasWork: (commit: string) => present.has(commit) || known.has(commit) };
  return present.size === unknown.length ? { ...decision, question } : decide(decision.situation, question);
}

/** A run fetches the code before it decides. A query does so only when a confirmed decision found work missing. */
export async function withFetchedWork(project: Project, decision: Decision): Promise<Decision> {
  const { hasWork = () => true, ...question } = decision.question;
  if (!project.store.isShared || decision.reliesOn.every((commit) => hasWork(commit))) return decision;
  await (await import("../history/tips.ts")).fetchTips(project, question.line);
  return confirmDecision(project, decide(decision.situation, question));
}

/**
 * Reads the situation for a query. Parsing YAML is the largest part of that, so what each front matter parsed to is
 * kept between commands. Every file is still read, and an entry is used only for the same text and the same build.
 */
export function quickSituation(project: Project, files: Files): Situation {
  const [saved, build] = [records(project, "front-matter", memoSchema), buildDigest()];
  const memo = KNOWN_FRONT_MATTER.size === 0 ? saved.read("parsed") : undefined;
  if (memo && memo.build === build) { for (const entry of memo.entries) KNOWN_FRONT_MATTER.set(entry[0], entry[1]); }
  const knownBefore = KNOWN_FRONT_MATTER.size;
  const situation = readSituation(files, project.settings);
  if (!build || KNOWN_FRONT_MATTER.size - knownBefore < WORTH_SAVING) return situation;
  const entries = [...situation.plan.heads, ...situation.gates.checkpoints].flatMap(({ frontMatter }): MemoEntry[] =>
    // An alias can make a few lines expand without bound.
    frontMatter && !/[\s[,]\*/.test(frontMatter.yaml) ? [[frontMatter.yaml, frontMatter.fields]] : []
  );
  // A project that can't be written to is only read more slowly.
  ifPossible(() => saved.write("parsed", { build, entries }));
  return situation;
}
