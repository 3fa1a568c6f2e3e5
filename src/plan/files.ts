import { Buffer } from "node:buffer";

/** Paths in a store. They are the same in every mode, wherever the files really are. */
export const MILESTONES = ".milestones";
export const SETTINGS_FILE = `${MILESTONES}/config.yml`;
export const PLANS = `${MILESTONES}/plans`;
export const CHECKPOINTS = "checkpoints";
export const PLANNING = "planning";
export const STOP_NAME = "AWAITING_REVIEW";

export const PLAN_LIMIT = 10 * 2 ** 20;
const GATE_LIMIT = 2 ** 20;

/** A file that exists but gives no text. */
export interface Unreadable {
  message: string;
  fix: string;
}

/** A pair of folders that may hold gates. */
export interface GateFolders {
  checkpoints: string;
  planning: string;
}

/** The plan and gate files of a project at one moment. */
export interface Files {
  /** The names in a folder, or `undefined` when there is no such folder. */
  list(folder: string): readonly string[] | undefined;
  read(path: string): string | Unreadable | undefined;
  /** Something that differs whenever the file's text does, if that can be had without reading it. Ask before reading. */
  stamp?(path: string): string | undefined;
  /** How to name a path to a person. */
  shown(path: string): string;
  /** The store's own first. Those of a linked worktree, say, follow with absolute paths. */
  gateFolders: readonly GateFolders[];
}

export function milestoneFile(slug: string): string {
  return `${MILESTONES}/${slug}.md`;
}

/** Where the plan of a `[complejo]` subtask is kept. */
export function planFile(subtask: { hito: string; id: string }): string {
  return `${PLANS}/${subtask.hito}-${subtask.id}.md`;
}

/** Whether a name in one of the store's folders is data. Editors leave dotfiles there. */
export function isDataFile(name: string): boolean {
  return /^[^.].*\.md$/i.test(name) && name.toLowerCase() !== "readme.md";
}

export function sizeLimit(path: string): number {
  return path.startsWith(`${MILESTONES}/`) && path !== SETTINGS_FILE ? PLAN_LIMIT : GATE_LIMIT;
}

export function tooLarge(path: string): Unreadable {
  return {
    message: `the file is over the limit of ${sizeLimit(path) / 2 ** 20} MB`,
    fix: "split it, or move text out",
  };
}

// The BOM is kept, so that writing the text back gives the same bytes.
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** A run reads its milestone again and again, and comparing a large file is far quicker than decoding it. */
let lastLarge: { bytes: Buffer; text: string } | undefined;
const LARGE = 2 ** 16;

export function decode(bytes: Uint8Array): string | Unreadable {
  if (lastLarge?.bytes.equals(bytes)) return lastLarge.text;
  try {
    const text = utf8.decode(bytes);
    if (bytes.length > LARGE) lastLarge = { bytes: Buffer.from(bytes), text };
    return text;
  } catch {
    return { message: "the file's encoding isn't UTF-8", fix: "save it as UTF-8" };
  }
}

export function encode(text: string): Uint8Array {
  const bytes = Buffer.from(text);
  if (bytes.length > LARGE) lastLarge = { bytes, text };
  return bytes;
}

/** A file's text, or `undefined` when it is missing or unreadable. */
export function textOf(files: Files, path: string): string | undefined {
  const content = files.read(path);
  return typeof content === "string" ? content : undefined;
}
