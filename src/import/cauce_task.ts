/** A task of Cauce's queue, as its line says it. */
export interface CauceTask {
  slug: string;
  isDone: boolean;
  lane?: string;
  description: string;
  acceptance?: string;
  /** The numbers of the epic's criteria that stand in for an acceptance of its own. */
  criteria: string[];
  fields: Partial<Record<Field, string>>;
  notes: string;
}

type Field = "service" | "epic" | "depende" | "cast" | "sin partir";

const TASK = /^[-*] \[([ xX])\] \*\*([^*]+)\*\* *(?:\[(\w+)\])? *(.*)$/;
const ACCEPTANCE = /_Aceptaci[oó]n: *(.*?\S)_(?![A-Za-z0-9])/i;
const FIELD = /\((service|epic|depende|cast|sin partir): *([^()]*)\)/g;
const CRITERIA = /\((?:→|->) *(C\d[^()]*)\)|\*\(criterios? ([^()]*)\)\*/;

/** Reads a task's line and the indented lines below it. */
export function readCauceTask(block: string): CauceTask | undefined {
  const [line = "", ...below] = block.split("\n");
  const [, mark, slug, lane, rest = ""] = TASK.exec(line) ?? [];
  if (!slug) return undefined;
  const text = rest.replace(ACCEPTANCE, "");
  const [, arrowed, listed] = CRITERIA.exec(text) ?? [];
  return {
    slug: slug.trim(),
    isDone: mark !== " ",
    lane,
    description: text.replace(FIELD, "").replace(CRITERIA, "").replace(/^\s*[—–-]/, "").replace(/\s+/g, " ").trim(),
    acceptance: ACCEPTANCE.exec(rest)?.[1],
    criteria: (arrowed ?? listed)?.match(/\d+/g) ?? [],
    fields: Object.fromEntries(Array.from(text.matchAll(FIELD), ([, key, value = ""]) => [key, value.trim()])),
    notes: below.map((note) => note.replace(/^(\t| {1,2})/, "")).join("\n").trim(),
  };
}

/** The unindented bullets of a text, each with its indented lines. */
export function bulletBlocks(text: string): string[] {
  return text.match(/^[-*] .*(?:\n+[ \t]+\S.*)*/gm) ?? [];
}

/** Cauce's front matter isn't YAML: it is flat, `#` starts no comment, and the last duplicate wins. */
export function cauceFields(text: string): Partial<Record<string, string>> {
  const lines = /^---\n([^]*?)\n---/.exec(text)?.[1]?.matchAll(/^([\w-]+):[ \t]*(.*?)[ \t]*$/gm) ?? [];
  return Object.fromEntries(Array.from(lines, ([, key, value = ""]) => [key, value.replace(/^(["'])(.*)\1$/, "$2")]));
}

export function withoutComments(text: string): string {
  return text.replace(/<!--[^]*?(-->|$)/g, "");
}
