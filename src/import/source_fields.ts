import { OpsError } from "../text/errors.ts";
import { readFrontMatter } from "../text/front_matter.ts";
import type { YamlMapping } from "../text/yaml.ts";
import type { SourceFile } from "./source_plan.ts";

/** Whether a file's front matter has a key. It needn't parse, so that a broken one is refused and not passed over. */
export function hasField(text: string, key: string): boolean {
  const frontMatter = readFrontMatter(text);
  return frontMatter.kind !== "absent" && new RegExp(`^${key} *:`, "im").test(frontMatter.yaml);
}

/** A file's front matter, with its keys in lower case, and the text below it. */
export function splitFields({ shown, text }: SourceFile): { fields: YamlMapping; body: string } {
  const frontMatter = readFrontMatter(text);
  if (frontMatter.kind === "absent") return { fields: {}, body: text };
  if (frontMatter.kind === "present") return { fields: frontMatter.fields, body: text.slice(frontMatter.bodyStart) };
  const { line, message, fix } = frontMatter.problem;
  throw new OpsError(`${shown}:${line}: ${message}`, { fix });
}
