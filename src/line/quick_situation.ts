// What a query keeps for the next, about a large plan. A change is always checked against the files themselves.
import * as z from "zod/mini";
import type { Gates } from "../gates/read_gates.ts";
import { records } from "../journal/records.ts";
import { type Files, MILESTONES } from "../plan/files.ts";
import type { Gist } from "../plan/parse_milestone.ts";
import { gistOfMilestone, type Plan, readPlan } from "../plan/read_plan.ts";
import type { Project } from "../project/project.ts";
import { ifPossible } from "../system/files.ts";
import { buildDigest } from "../system/version.ts";
import { KNOWN_FRONT_MATTER } from "../text/front_matter.ts";
import { isMapping, type YamlMapping } from "../text/yaml.ts";
import { readSituation, type Situation } from "./situation.ts";

/** With fewer new entries than this, saving would cost more than it gains. */
const WORTH_SAVING = 16;

type ParsedYaml = [yaml: string, fields: YamlMapping];
type StampedGist = [file: string, stamp: string, gist: Gist];

/** Reads the situation for a query. One that `skims` opens a milestone only if it has changed, or is needed past its gist. */
export function quickSituation(project: Project, files: Files, { skims = false } = {}): Situation {
  return withKnownFrontMatter(
    project,
    () => readSituation(files, project.settings, skims ? skimPlan(project, files) : readPlan(files)),
  );
}

/** Parsing YAML is the largest part of reading a plan, so what each front matter parsed to is kept, for the same text. */
export function withKnownFrontMatter<Read extends { plan: Plan; gates?: Gates }>(
  project: Project,
  read: () => Read,
): Read {
  const saved = memo<ParsedYaml>(
    project,
    "front-matter",
    (entry) => typeof entry[0] === "string" && isMapping(entry[1]),
  );
  if (KNOWN_FRONT_MATTER.size === 0) saved.load().forEach((entry) => KNOWN_FRONT_MATTER.set(entry[0], entry[1]));
  const knownBefore = KNOWN_FRONT_MATTER.size;
  const result = read();
  if (KNOWN_FRONT_MATTER.size - knownBefore >= WORTH_SAVING) {
    saved.save(() =>
      [...result.plan.milestones, ...result.gates?.checkpoints ?? []].flatMap(({ frontMatter }): ParsedYaml[] =>
        // An alias can make a few lines expand without bound.
        frontMatter && !/[\s[,]\*/.test(frontMatter.yaml) ? [[frontMatter.yaml, frontMatter.fields]] : []
      )
    );
  }
  return result;
}

function skimPlan(project: Project, files: Files): Plan {
  if (!files.stamp || (files.list(MILESTONES)?.length ?? 0) < WORTH_SAVING) return readPlan(files);
  const gists = memo<StampedGist>(
    project,
    "gists",
    (entry) => isMapping(entry[2]) && typeof entry[2].line === "string" && typeof entry[2].created === "string",
  );
  const known = new Map(gists.load().map((entry) => [entry[0], entry]));
  const stamps = new Map<string, string | undefined>();
  const plan = readPlan(files, (file) => {
    const [stamp, entry] = [files.stamp?.(file), known.get(file)];
    stamps.set(file, stamp);
    return entry?.[1] === stamp ? entry?.[2] : undefined;
  });
  if (plan.heads.filter(({ file, gist }) => !gist && stamps.get(file)).length >= WORTH_SAVING) {
    gists.save(() =>
      plan.heads.flatMap((head): StampedGist[] => {
        const [stamp, read] = [stamps.get(head.file), head.gist ? undefined : head.read()];
        const gist = read?.kind === "milestone" ? gistOfMilestone(read) : head.gist;
        return stamp && gist ? [[head.file, stamp, gist]] : [];
      })
    );
  }
  return plan;
}

/** Entries that only the same build reads again. A schema for each would cost about what they save. */
function memo<Entry>(
  project: Project,
  kind: string,
  isEntry: (entry: unknown[]) => boolean,
): { load(): Entry[]; save(entries: () => Entry[]): void } {
  const areEntries = (all: unknown): boolean =>
    Array.isArray(all) && all.every((one) => Array.isArray(one) && isEntry(one));
  const saved = records(
    project,
    kind,
    z.lazy(() => z.object({ build: z.string(), entries: z.custom<Entry[]>(areEntries) })),
  );
  const build = buildDigest();
  return {
    load() {
      const record = saved.read("parsed");
      return record && record.build === build ? record.entries : [];
    },
    // A project that can't be written to is only read more slowly.
    save: (entries) => void (build && ifPossible(() => saved.write("parsed", { build, entries: entries() }))),
  };
}
