import { Buffer } from "node:buffer";
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { type FileChange, isFile } from "../../src/git/read_changes.ts";
import { SECRET_SHAPES } from "../../src/text/secret_shapes.ts";
import type { Host } from "../../src/workspace/host.ts";

/** The markers that ops hands to an agent are labelled with commits, and an attribute may set their length. */
export const CONFLICT_MARKER = "(<{3,}|>{3,}) [0-9a-f]{40}";
const MARKERS = new RegExp(String.raw`^(?:${CONFLICT_MARKER}|(<{7,99}|>{7,99}) \S.{0,200})`, "gm");
const SHAPES = new RegExp(SECRET_SHAPES, "g");
const LFS_POINTER = /^version https:\/\/git-lfs\S+\n(?:.*\n)*?oid sha256:((\w\w)(\w\w)\w{60})\n/;

/** A file is read in windows, each of which repeats enough of the last for any match to be whole in one. */
const WINDOW = 2 ** 20;
const OVERLAP = 8192;
const FILES_AT_ONCE = 16;
const MATCHES_KEPT = 10_000;

/** What a change adds to its files, whether or not git takes them for text. */
export interface Scanned {
  /** Files that gain the value of a secret that the build was given, or what looks like a key or a token. */
  values: string[];
  shapes: string[];
  unmerged: string[];
  sizes: Map<string, number>;
}

type Matches = Record<"values" | "shapes" | "markers", Set<string>> & { size: number };

/** Reads what a change to `parent` wrote. What `parent` already held, as in a test's fixture, is no news. */
export async function scanChanges(host: Host, parent: string, changes: readonly FileChange[]): Promise<Scanned> {
  const scanned: Scanned = { values: [], shapes: [], unmerged: [], sizes: new Map() };
  const written = changes.filter(({ after }) => isFile(after));
  const found = await matchEach(host, written.map(({ after }) => after.id));
  const hasShapes = found.some(({ shapes, markers }) => shapes.size + markers.size > 0);
  const earlier = changes.filter(({ before }) => hasShapes && isFile(before)).map(({ before }) => before.id);
  const known = new Set((await matchEach(host, earlier)).flatMap(({ shapes, markers }) => [...shapes, ...markers]));
  for (const value of new Set(found.flatMap(({ values }) => [...values]))) {
    const search = await host.project.git.attempt(["grep", "-q", "-F", "-f", "-", parent], { input: `${value}\n` });
    if (search.code === 0) known.add(value);
  }
  for (const [index, { path }] of written.entries()) {
    const { values, shapes, markers, size } = found[index] as Matches;
    const news = (matches: Set<string>): string[] => [...matches].filter((match) => !known.has(match));
    // Git's own labels are free text, and one alone may be anything.
    const sides = new Set(news(markers).map((marker) => new RegExp(CONFLICT_MARKER).test(marker) ? "ours" : marker[0]));
    if (news(values).some((value) => !host.secrets.guesses.includes(value))) scanned.values.push(path);
    if (news(shapes).length + news(values).length > 0) scanned.shapes.push(path);
    if (sides.has("ours") || sides.size > 1) scanned.unmerged.push(path);
    scanned.sizes.set(path, size);
  }
  return scanned;
}

async function matchEach(host: Host, blobs: readonly string[]): Promise<Matches[]> {
  const found: Matches[] = [];
  for (let start = 0; start < blobs.length; start += FILES_AT_ONCE) {
    found.push(...await Promise.all(blobs.slice(start, start + FILES_AT_ONCE).map((blob) => matchesIn(host, blob))));
  }
  return found;
}

async function matchesIn({ objects, project, secrets }: Host, blob: string): Promise<Matches> {
  const matches: Matches = {
    values: new Set(),
    shapes: new Set(),
    markers: new Set(),
    size: await objects.sizeOf(blob),
  };
  const leaks = secrets.values.filter(isUnmistakable).map((value) => ({
    value,
    bytes: Buffer.from(value).toString("latin1"),
  }));
  let window = "";
  function search(isLast: boolean): void {
    const end = isLast ? window.length : window.length - OVERLAP / 2;
    for (const { value, bytes } of leaks) if (window.includes(bytes)) matches.values.add(value);
    for (const [pattern, kept] of [[SHAPES, matches.shapes], [MARKERS, matches.markers]] as const) {
      // A copy, since a slice would keep its whole window alive.
      for (const match of window.matchAll(pattern)) {
        if (match.index < end && kept.size < MATCHES_KEPT) kept.add(Buffer.from(match[0]).toString());
      }
    }
    window = `.${window.slice(-OVERLAP)}`;
  }
  function take(chunk: Buffer): void {
    // Without its zero bytes, UTF-16 reads as the rest does.
    window += chunk.toString("latin1").replaceAll("\0", "");
    if (window.length > WINDOW) search(false);
  }

  if (matches.size > WINDOW) await project.git.run(["cat-file", "blob", blob], { onStdout: take });
  else take((await objects.read(blob))?.bytes ?? Buffer.alloc(0));
  const [, name, ...folders] = matches.size < 1024 && LFS_POINTER.exec(window) || [];
  const stored = name && join(project.repository.commonFolder, "lfs", "objects", ...folders, name);
  if (stored && existsSync(stored)) { for await (const chunk of createReadStream(stored)) take(chunk); }
  search(true);
  return matches;
}

/** A short value, such as a development password, may well belong in the code. */
function isUnmistakable(value: string): boolean {
  return value.length >= 20 || (value.length >= 12 && /\d/.test(value) && /[a-z]/i.test(value));
}
