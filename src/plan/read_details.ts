import type { AnnotationKind, Details } from "./details.ts";
import type { Subtask } from "./milestone.ts";

// Found before code spans, so that a stray backtick in a title can't swallow them.
const BADGE =
  /`🔒 ?([^`]*)`|`⏳ ?PR ?#(\d+)`|`⏳ ?(pend[^`]*)`|<sub>(?:⏳ ?)?(pend[^<]*)<\/sub>|`⚙\ufe0f? ?W(\d+)\/(\d+)`|[—–-] W(\d+)\/(\d+) code-complete(?:, W\d+ en progreso(?: \([^()]*\))?)?/g;
const TOKEN =
  /\(verify: *(`+)(?!`)(.{1,4000}?)\1 *\)|(?<!`)(`+)(?!`).*?[^`]\3(?!`)|<!--[^<]*?-->|\((after|verify) ?:([^()]*)(\)?)|\((manual)\)|\[(simple|complejo|complex)\](?!\()|\(allow ?:((?:`[^`]*`|\([^()]*\)|[^()`]){0,2000})(\)?)/gi;
// Unicode property classes are left out of these patterns: they take milliseconds to compile, on every start.
const ROLES = /^\[([A-Za-z\xc0-\uffff][A-Za-z\xc0-\uffff\d ,/&.+-]{0,200})\]$/;
/** A reference, or else any other word. */
const WORD = /(?:([^\s,;]+)\/)?0*(\d{1,6})\.0*(\d{1,6})(?![^\s,;])|[^\s,;]+/g;

const MAY_HAVE_BADGE = /[`<]|code-complete/;

/** Most lines of a plan end in one of a few tags. */
const recentTags: RoleTag[] = [];
const TAGS_REMEMBERED = 8;

const NONE = Object.freeze([]) as never[];
const NO_TAG: RoleTag = { tag: "", roles: NONE };

interface RoleTag {
  tag: string;
  roles: string[];
}

/** `push` makes room for 17, and on a large plan collecting those arrays takes longer than the parsing. */
function withItem<T>(list: T[], item: T): T[] {
  if (list.length === 0) return [item];
  if (list.length === 1) return [list[0] as T, item];
  if (list.length === 2) return [list[0] as T, list[1] as T, item];
  list.push(item);
  return list;
}

export function readDetails(subtask: Subtask): Details {
  const { body } = subtask;

  const offset = subtask.end - body.length;
  const found: Details = {
    text: "",
    title: "",
    complexity: undefined,
    roles: NONE,
    after: undefined,
    isManual: false,
    checks: NONE,
    allowed: NONE,
    pullRequests: NONE,
    annotations: NONE,
    problems: NONE,
  };
  const reading = { subtask, offset, found };
  // Most lines have no badge, and the pattern is slow to compile.
  const line = MAY_HAVE_BADGE.test(body) ? withoutBadges(body, reading) : body;
  found.text = readText(line, reading);
  if (line !== body) found.text = found.text.split("\n").map((part) => part.trim()).filter(Boolean).join(" ");
  if (found.text.endsWith(" —")) found.text = found.text.slice(0, -2);
  // `**1.2 Title**` leaves its closing stars behind.
  if (subtask.idStart - subtask.boxEnd > 2 && offset - subtask.idEnd === 1 && found.text.split("**").length === 2) {
    found.text = found.text.replace("**", "");
  }
  const dash = found.text.indexOf(" — ");
  found.title = dash < 0 ? found.text : found.text.slice(0, dash);
  return found;
}

/** The person and the claim's token in `<handle> via ops <token>`. Any other text gives neither. */
export function readRunner(holder = ""): { handle?: string; token?: string } {
  const [, handle, token] = /^(.*) via ops (\w+)$/.exec(holder) ?? [];
  return { handle, token };
}

interface LineReading {
  subtask: Subtask;
  /** Where its body is in the file. */
  offset: number;
  found: Details;
}

function note({ found, offset }: LineReading, kind: AnnotationKind, start: number, end: number): void {
  found.annotations = withItem(found.annotations, { kind, start: offset + start, end: offset + end });
}

/** Reads the badges, and puts line feeds in their place: a line holds none of its own. */
function withoutBadges(body: string, reading: LineReading): string {
  let result = "";
  let copied = BADGE.lastIndex = 0;
  for (let match; (match = BADGE.exec(body));) {
    const kind = readBadge(match, reading);
    if (!kind) continue;
    note(reading, kind, match.index, BADGE.lastIndex);
    result += body.slice(copied, match.index) + "\n".repeat(match[0].length);
    copied = BADGE.lastIndex;
  }
  return result + body.slice(copied);
}

/** Reads the other annotations, and gives what is between them and the comments. That is mostly one piece, and no copy. */
function readText(line: string, reading: LineReading): string {
  let earlier = "";
  let last = "";
  let lastStart = 0;
  for (let from = TOKEN.lastIndex = 0, match; from < line.length;) {
    match = TOKEN.exec(line);
    const kind = match && readToken(match, reading);
    if (match && kind) note(reading, kind, match.index, TOKEN.lastIndex);
    else if (match && !match[0].startsWith("<!--")) continue;
    const piece = line.slice(from, match?.index).trimEnd();
    if (piece) {
      earlier = joined(earlier, last);
      last = piece;
      lastStart = from;
    }
    from = match ? TOKEN.lastIndex : line.length;
  }
  const { tag, roles } = tagAtEnd(last);
  const tagStart = last.length - tag.length;
  if (roles.length === 0 || last[tagStart - 1]?.trim()) return joined(earlier, last);
  reading.found.roles = roles;
  note(reading, "roles", lastStart + tagStart, lastStart + last.length);
  return joined(earlier, last.slice(0, tagStart));
}

function joined(text: string, piece: string): string {
  const words = piece.trim();
  return text && words ? `${text} ${words}` : text || words;
}

export function tagAtEnd(text: string): RoleTag {
  if (!text.endsWith("]")) return NO_TAG;
  for (const known of recentTags) if (text.endsWith(known.tag)) return known;
  const [tag, names = ""] = ROLES.exec(text.slice(text.lastIndexOf("["))) ?? [];
  // A role has a capital, where its script has them: `[id]` at the end of a title is text.
  if (!tag || (names === names.toLowerCase() && !/^[\u0590-\u1fff\u3040-\ud7ff]/.test(names))) return NO_TAG;
  const roles = Object.freeze(names.split(",").map((role) => role.trim()).filter(Boolean)) as string[];
  if (recentTags.unshift({ tag, roles }) > TAGS_REMEMBERED) recentTags.pop();
  return { tag, roles };
}

function readBadge(match: RegExpExecArray, { subtask, found }: LineReading): AnnotationKind | undefined {
  const [, lock, pullRequest] = match;
  const pending = match[3] ?? match[4];
  if (lock !== undefined) {
    const [, holder, time = ""] = /^(.*) · (\d{4}-.*)$/.exec(lock) ?? [];
    if (holder === undefined && (subtask.state !== ">" || match.input.includes("`🔒", match.index + 1))) {
      return undefined;
    }
    const { handle = holder ?? lock, token } = readRunner(holder);
    found.claim = { handle: handle.trim(), token, time: time.trim() };
    return "lock";
  }
  if (pullRequest) {
    found.pullRequests = withItem(found.pullRequests, Number(pullRequest));
    return "stamp";
  }
  if (pending) {
    found.pending = /\((.*)\)/.exec(pending)?.[1] ?? "";
    found.commit = /(?:^|\s)([0-9a-f]{7,64})$/.exec(found.pending)?.[1];
    return "pending";
  }
  found.wave = { finished: Number(match[5] ?? match[7]), total: Number(match[6] ?? match[8]) };
  return "wave";
}

function readToken(match: RegExpExecArray, { subtask, offset, found }: LineReading): AnnotationKind | undefined {
  const { 2: check, 4: key, 5: value = "", 6: closing, 7: manual, 8: complexity, 9: allowed } = match;
  if (allowed !== undefined) return readAllowed(allowed, match[10] === ")", found);
  if (check) {
    found.checks = withItem(found.checks, check.trim());
    return "verify";
  }
  if (manual) {
    found.isManual = true;
    return "manual";
  }
  if (complexity && !found.complexity) {
    found.complexity = complexity[0] === "s" || complexity[0] === "S" ? "simple" : "complejo";
    return "complexity";
  }
  if (key?.toLowerCase() === "verify") {
    found.problems = withItem(found.problems, {
      message: "the command of `(verify: ...)` isn't in backticks",
      fix: "write (verify: `npm test`)",
    });
    return "verify";
  }
  if (!key) return undefined;

  found.after ??= NONE;
  const valueStart = offset + match.index + match[0].length - value.length - (closing?.length ?? 0);
  let isValid: boolean | undefined;
  for (let word, end = WORD.lastIndex = 0; end < value.length && (word = WORD.exec(value)); end = WORD.lastIndex) {
    if (word[2]) {
      const start = valueStart + word.index;
      const reference = {
        hito: word[1] ?? subtask.hito,
        id: `${word[2]}.${word[3]}`,
        start,
        end: start + word[0].length,
      };
      found.after = withItem(found.after, reference);
    }
    const isKnown = word[2] || /^\s*(none|ninguna)\s*$/i.test(value) ||
      (/^(and|y|&)$/i.test(word[0]) && found.after.length > 0);
    isValid = isValid !== false && Boolean(isKnown);
  }
  if (!isValid || !closing) {
    const fix = "write (after: 1.2, billing/2.1) or (after: none)";
    found.problems = withItem(found.problems, { message: `can't read \`${match[0].slice(0, 60)}\``, fix });
  }
  return "after";
}

/** Commas part the patterns, except inside backticks. */
function readAllowed(list: string, isClosed: boolean, found: Details): AnnotationKind {
  const patterns = (list.match(/(?:`[^`]*`|[^,`])+/g) ?? []).map((word) => word.trim().replaceAll("`", "")).filter(
    Boolean,
  );
  if (isClosed && patterns.length > 0) found.allowed = patterns.reduce(withItem, found.allowed);
  else {found.problems = withItem(found.problems, {
      message: "can't read its `(allow: ...)`",
      fix: "write (allow: db/**, package.json)",
    });}
  return "allow";
}
