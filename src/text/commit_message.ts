import { clip, oneLine } from "./plain.ts";

/** `conventional` gives each subject a type, such as `fix:`. */
export type CommitStyle = "plain" | "conventional";

/** commitlint's limit for every line. */
const WIDTH = 100;
const PLAIN_SUBJECT_LIMIT = 200;
const TYPED =
  /^(Rework \d+\.\d+(?:, round \d+)?: )?(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^()]{1,40}\))?(!?): +(\S.*)/i;
const TYPE_BY_VERB: [verbs: RegExp, type: string][] = [
  [/^(fix|rework|correct|repair)\b/i, "fix"],
  [/^(revert|remove the code of)\b/i, "revert"],
  [/^document\b/i, "docs"],
  [/^(test|add (\w+ )?tests?)\b/i, "test"],
  [/^refactor\b/i, "refactor"],
];

const CLOSES_AN_ISSUE = /\b(close[sd]?|fix(e[sd])?|resolve[sd]?):?(?= +(\S*#\d|https?:))/gi;

export interface Wording {
  title: string;
  /** The conventional type, unless the title has one or starts with a telling verb. */
  type?: string;
  body?: string;
  trailers?: readonly string[];
}

export function commitMessage(style: CommitStyle, { body = "", trailers = [], ...heading }: Wording): string {
  const paragraphs = [commitSubject(style, heading), asProse(body), trailers.map((line) => oneLine(line)).join("\n")];
  return `${paragraphs.filter(Boolean).join("\n\n")}\n`;
}

export function commitSubject(style: CommitStyle, { title, type }: Pick<Wording, "title" | "type">): string {
  if (style === "plain") return oneLine(title, PLAIN_SUBJECT_LIMIT);
  const line = oneLine(title);
  const [, lead = "", own, scope = "", mark = "", rest = line] = TYPED.exec(line) ?? [];
  const chosen = own?.toLowerCase() ?? type ?? TYPE_BY_VERB.find(([verbs]) => verbs.test(line))?.[1] ?? "feat";
  const head = `${chosen}${scope}${mark}: `;
  // A subject may not start with a capital. A name such as OAuth keeps its spelling in a code span.
  const subject = (lead + rest).replace(
    /^[\p{Lu}\p{Lt}][\p{L}\d]*/u,
    (word) => /^.[\p{Ll}\d]*$/u.test(word) && word.toLowerCase() !== word ? word.toLowerCase() : `\`${word}\``,
  );
  return head + (clip(subject, WIDTH - head.length).replace(/[.\s]+$/, "") || "change");
}

/** Respells what would have a forge skip its checks or close an issue. */
export function withoutOrders(text: string): string {
  return text.replace(/\[(skip[ -]\w+|\w+[ -]skip|no ci)\]/gi, "($1)").replace(CLOSES_AN_ISSUE, "$& issue");
}

/** Wraps text, and respells what git or ops itself would take for a trailer or a patch. */
function asProse(text: string): string {
  // The respelling adds a character.
  const pieces = new RegExp(`.{1,${WIDTH - 1}}(?: |$)|.{${WIDTH - 1}}`, "g");
  return withoutOrders(text.trim()).split("\n").flatMap((line) => line.match(pieces) ?? [""])
    .map((line) =>
      line.trimEnd().replace(/^([\s*>]*[\w-]+(?: CHANGE)?):(?= |$)/, "$1 –").replace(/^---|^diff --git/, " $&")
    ).join("\n");
}
