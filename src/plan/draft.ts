import { OpsError } from "../text/errors.ts";
import type { Splice } from "../text/lines.ts";
import { editMilestone } from "./edit_milestone.ts";
import { type Files, type GateFolders, sizeLimit, type Unreadable } from "./files.ts";
import type { Milestone } from "./milestone.ts";
import { rememberParsed } from "./read_plan.ts";

/** The files as a change sees them: the old ones, under what it has written so far. Nothing here touches a disk. */
export class Draft implements Files {
  /** In the order that they must reach the disk; `null` removes a file. */
  readonly writes: Map<string, string | null> = new Map();
  readonly before: Files;
  readonly now: Date;
  /** Whether the change was already made once on current files, and another writer got in before it was saved. */
  hasLostRace = false;
  readonly gateFolders: readonly GateFolders[];

  constructor(before: Files, now: Date) {
    this.before = before;
    this.now = now;
    this.gateFolders = before.gateFolders;
  }

  list(folder: string): readonly string[] | undefined {
    const listed = this.before.list(folder);
    const written = [...this.writes.keys()].filter((path) => path.slice(0, path.lastIndexOf("/")) === folder);
    if (written.length === 0) return listed;
    const names = new Set([...listed ?? [], ...written.map((path) => path.slice(folder.length + 1))]);
    return [...names].filter((name) => this.writes.get(`${folder}/${name}`) !== null).sort();
  }

  read(path: string): string | Unreadable | undefined {
    return this.writes.has(path) ? this.writes.get(path) ?? undefined : this.before.read(path);
  }

  shown(path: string): string {
    return this.before.shown(path);
  }

  write(path: string, text: string): void {
    const old = this.read(path);
    if (typeof old === "object") throw new OpsError(`${this.shown(path)}:1: ${old.message}`, { fix: old.fix });
    // A UTF-16 unit is at most three bytes, so most texts needn't be encoded to know that they fit.
    if (text.length * 3 > sizeLimit(path) && new TextEncoder().encode(text).length > sizeLimit(path)) {
      throw new OpsError(
        `cannot write ${this.shown(path)}: it would be over the limit of ${sizeLimit(path) / 2 ** 20} MB`,
      );
    }
    if (old !== text) this.writes.set(path, text);
  }

  remove(path: string): void {
    if (this.read(path) !== undefined) this.writes.set(path, null);
  }

  /** Edits a milestone and gives it as it now reads. The old one's spans no longer apply. */
  edit(milestone: Milestone, splices: readonly Splice[]): Milestone {
    const edited = editMilestone(milestone, splices, this.now);
    this.write(edited.file, edited.text);
    rememberParsed(edited);
    return edited;
  }
}
