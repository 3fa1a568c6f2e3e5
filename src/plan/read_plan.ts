import { OpsError } from "../text/errors.ts";
import { type Fault, refuseErrors } from "../text/fault.ts";
import { dayOf } from "./creation.ts";
import { type Files, isDataFile, milestoneFile, MILESTONES, textOf } from "./files.ts";
import { type BrokenMilestone, isCancelled, isClosed, type Milestone } from "./milestone.ts";
import { broken, type Gist, parseHead, type parseMilestone, slugOf, type UnreadMilestone } from "./parse_milestone.ts";

/** Every milestone of a project. A file is read past its front matter only when an answer needs that. */
export interface Plan {
  /** In the order that their lines take them. */
  heads: readonly UnreadMilestone[];
  /** The files whose front matter can't be used. */
  brokenHeads: readonly BrokenMilestone[];
  /** Markdown files among the milestones that aren't one. */
  skipped: string[];
  /** These two read every file. */
  readonly milestones: Milestone[];
  readonly broken: BrokenMilestone[];
  find(slug: string): Milestone | undefined;
}

// A run rereads the plan before every claim. Reuse needs the very same text, so it can't be stale.
const parsed = new Map<string, { text: string; head: ReturnType<typeof parseHead> }>();

export function rememberParsed(milestone: Milestone): void {
  parsed.set(milestone.file, { text: milestone.text, head: { ...milestone, kind: "unread", read: () => milestone } });
}

export function readMilestoneFile(files: Files, file: string): ReturnType<typeof parseMilestone> {
  const head = readHead(files, file);
  return head?.kind === "unread" ? head.read() : head;
}

function readHead(files: Files, file: string): ReturnType<typeof parseHead> {
  const text = files.read(file);
  if (typeof text !== "string") return text && broken(file, undefined, [{ line: 1, ...text }]);
  let known = parsed.get(file);
  if (known?.text !== text) parsed.set(file, known = { text, head: parseHead(file, text) });
  return known.head;
}

/** Opens its file only when more than the gist is asked for. */
class SkimmedHead implements UnreadMilestone {
  readonly kind = "unread";
  readonly #files: Files;
  readonly file: string;
  readonly slug: string;
  readonly gist: Gist;
  readonly created: string;
  readonly line: string;
  readonly order: number | undefined;
  readonly sequence: number;

  constructor(files: Files, file: string, gist: Gist) {
    this.#files = files;
    this.file = file;
    this.slug = slugOf(file);
    this.gist = gist;
    ({ created: this.created, line: this.line, order: this.order, sequence: this.sequence } = gist);
  }

  get text(): string {
    return textOf(this.#files, this.file) ?? "";
  }

  read(): Milestone | BrokenMilestone {
    const gone = { line: 1, message: "the file changed while it was being read", fix: "try again" };
    return readMilestoneFile(this.#files, this.file) ?? broken(this.file, this.line, [gone]);
  }
}

export function gistOfMilestone(milestone: Milestone): Gist {
  const { created, line, order, sequence, subtasks } = milestone;
  const hasBuiltWork = subtasks.some(({ state }) => state === "~");
  return {
    created,
    line,
    order,
    sequence,
    isClosed: isClosed(milestone),
    isCancelled: isCancelled(milestone),
    hasBuiltWork,
  };
}

/** The sound milestones among `heads`, each read as it is reached. */
export function* readEach(heads: readonly UnreadMilestone[]): Generator<Milestone> {
  for (const head of heads) {
    const milestone = head.read();
    if (milestone.kind === "milestone") yield milestone;
  }
}

export function brokenAmong(heads: readonly UnreadMilestone[]): BrokenMilestone[] {
  return heads.filter(({ gist }) => !gist).map((head) => head.read()).filter((read) => read.kind === "broken");
}

/** Reads one milestone by its exact slug, and throws its faults when it is broken. */
export function readMilestone(files: Files, slug: string): Milestone | undefined {
  refusePath(slug);
  const milestone = readMilestoneFile(files, milestoneFile(slug)) ??
    (files.list(MILESTONES) ?? []).filter((name) => isDataFile(name) && slugOf(name) === slug)
      .map((name) => readMilestoneFile(files, `${MILESTONES}/${name}`))[0];
  if (milestone?.kind !== "broken") return milestone;
  refuseFaults(files, milestone.faults);
  return undefined;
}

export function readPlan(files: Files, knownGist?: (file: string) => Gist | undefined): Plan {
  const bySlug = new Map<string, UnreadMilestone>();
  const brokenHeads: BrokenMilestone[] = [];
  const skipped: string[] = [];
  for (const name of files.list(MILESTONES) ?? []) {
    if (!isDataFile(name)) continue;
    const file = `${MILESTONES}/${name}`;
    const gist = knownGist?.(file);
    const head = gist ? new SkimmedHead(files, file, gist) : readHead(files, file);
    if (!head) skipped.push(file);
    else if (head.kind === "broken") brokenHeads.push(head);
    else if (!bySlug.has(head.slug)) bySlug.set(head.slug, head);
    else {
      const twin = { line: 1, message: `a second file for ${head.slug}`, fix: "keep one" };
      brokenHeads.push(broken(file, undefined, [twin]));
    }
  }
  const heads = [...bySlug.values()].sort(compareMilestones);
  let milestones: Milestone[] | undefined;

  return {
    heads,
    brokenHeads,
    skipped,
    get milestones() {
      return milestones ??= [...readEach(heads)];
    },
    get broken() {
      return [...brokenHeads, ...brokenAmong(heads)];
    },
    find(slug) {
      const milestone = bySlug.get(slug)?.read();
      return milestone?.kind === "milestone" ? milestone : undefined;
    },
  };
}

/** Faults with their files named as a person finds them. */
export function shownFaults(files: Files, faults: readonly Fault[]): Fault[] {
  return faults.map((fault) => ({ ...fault, file: files.shown(fault.file) }));
}

/** Each fault on one line, without its fix. */
export function briefFaults(files: Files, faults: readonly Fault[]): string[] {
  return faults.map(({ file, line, message }) => `${files.shown(file)}:${line}: ${message}`);
}

export function refuseFaults(files: Files, faults: readonly Fault[]): void {
  refuseErrors(shownFaults(files, faults));
}

/** Refuses a name that would lead out of the folder that it is looked up in. */
export function refusePath(name: string): void {
  if (name.trim() === "" || /[/\\\0]|^\./.test(name)) {
    throw new OpsError(`${JSON.stringify(name)} isn't a name`, { fix: "give a name with no slash or leading dot" });
  }
}

/** The milestones that a change wrote. */
export function writtenMilestones(draft: Files & { writes: ReadonlyMap<string, unknown> }): Milestone[] {
  const files = [...draft.writes.keys()].filter((path) =>
    path.startsWith(MILESTONES) && /^[^/]+\/[^/]+\.md$/i.test(path)
  );
  return files.map((file) => readMilestoneFile(draft, file)).filter((read) => read?.kind === "milestone");
}

/** By `order` with absent last, then as they were made, then by slug. Only the files decide, so every clone agrees. */
function compareMilestones(a: UnreadMilestone, b: UnreadMilestone): number {
  return compare(a.order ?? Infinity, b.order ?? Infinity) || compare(dayOf(a), dayOf(b)) ||
    compare(a.sequence, b.sequence) || compare(a.created, b.created) ||
    compare(a.slug, b.slug);
}

/** The milestone that a line works on, given the line's milestones in order. */
export function currentMilestone(heads: readonly UnreadMilestone[]): Milestone | undefined {
  for (const milestone of readEach(heads.filter((head) => !head.gist || isUnfinished(head)))) {
    if (!isClosed(milestone) && !isCancelled(milestone)) return milestone;
  }
  return undefined;
}

/** Whether it is sound, and neither closed nor cancelled. */
export function isUnfinished(head: UnreadMilestone): boolean {
  if (head.gist) return !head.gist.isClosed && !head.gist.isCancelled;
  const milestone = head.read();
  return milestone.kind === "milestone" && !isClosed(milestone) && !isCancelled(milestone);
}

function compare<T extends number | string>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
