import { type Records, records } from "../journal/records.ts";
import type { Files } from "../plan/files.ts";
import type { Project } from "../project/project.ts";
import { VERSION } from "../system/version.ts";
import { KNOWN_FRONT_MATTER } from "../text/front_matter.ts";
import type { YamlMapping } from "../text/yaml.ts";
import { readSituation, type Situation } from "./situation.ts";

/** With fewer new front matters than this, saving would cost more than it gains. */
const WORTH_SAVING = 16;

/**
 * Reads the situation for a query. Parsing YAML is the largest part of that, so what each front matter parsed to is
 * kept between commands. Every file is still read, and an entry is used only for the very same text.
 */
export function quickSituation(project: Project, files: Files): Situation {
  const saved: Records<[string, { fields: YamlMapping }][]> = records(project, "front-matter");
  if (KNOWN_FRONT_MATTER.size === 0) {
    for (const entry of saved.read(VERSION) ?? []) KNOWN_FRONT_MATTER.set(entry[0], entry[1]);
  }
  const knownBefore = KNOWN_FRONT_MATTER.size;
  const situation = readSituation(files, project.settings);
  if (KNOWN_FRONT_MATTER.size - knownBefore < WORTH_SAVING) return situation;

  const entries = [...situation.plan.heads, ...situation.gates.checkpoints].flatMap(({ text, frontMatter }) => {
    const yaml = frontMatter && text.slice(frontMatter.start, frontMatter.end);
    // An alias can make a few lines expand without bound.
    return yaml && !/[\s[,]\*/.test(yaml)
      ? [[yaml, { fields: frontMatter.fields }] as [string, { fields: YamlMapping }]]
      : [];
  });
  try {
    saved.write(VERSION, entries);
  } catch {
    // A project that can't be written to is only read more slowly.
  }
  return situation;
}
