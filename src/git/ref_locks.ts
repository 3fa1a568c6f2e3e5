import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endLeftovers } from "../system/descendants.ts";
import { inFolder, listIfExists, readIfExists, removeIfExists } from "../system/files.ts";
import { isAlive, thisProcess } from "../system/process_identity.ts";
import { sleep } from "../system/sleep.ts";

const KILLED = 128 + 9;
/** A live git holds a ref's lock for far less than this. */
const SETTLE_MS = 300;
/** No git command of ours runs for longer, so a later lock isn't its. */
const LONGEST_COMMAND_MS = 130_000;

let serial = 0;

/**
 * Runs a git command that takes the lock files `locks`. Git leaves them behind when it is killed, and then refuses
 * everyone. A note says which were free when the command began, which tells ours from another's.
 */
export async function takingLocks<T extends { code: number }>(
  commonFolder: string,
  locks: readonly string[],
  command: () => Promise<T>,
): Promise<T> {
  await clearAbandonedLocks(commonFolder);
  const note = join(notesFolder(commonFolder), `${thisProcess()}.${++serial}`);
  inFolder(note, () => writeFileSync(note, locks.filter((lock) => !existsSync(join(commonFolder, lock))).join("\n")));
  try {
    const result = await command();
    if (result.code === KILLED) await removeNoted(commonFolder, note);
    return result;
  } finally {
    removeIfExists(note);
  }
}

/** Removes the lock files that the git commands of dead ops processes left. */
export async function clearAbandonedLocks(commonFolder: string): Promise<void> {
  for (const name of listIfExists(notesFolder(commonFolder))) {
    const [note, owner = ""] = [join(notesFolder(commonFolder), name), name.split(".")[0]];
    if (isAlive(owner, note)) continue;
    await endLeftovers(owner);
    await removeNoted(commonFolder, note);
    removeIfExists(note);
  }
}

async function removeNoted(commonFolder: string, note: string): Promise<void> {
  const changed = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? NaN;
  const began = changed(note);
  const locks = (readIfExists(note) ?? "").split("\n").filter(Boolean).map((lock) => join(commonFolder, lock))
    .map((path) => ({ path, time: changed(path) })).filter(({ time }) =>
      time >= began && time < began + LONGEST_COMMAND_MS
    );
  if (locks.length > 0) await sleep(SETTLE_MS);
  for (const { path, time } of locks) if (changed(path) === time) removeIfExists(path);
}

function notesFolder(commonFolder: string): string {
  return join(commonFolder, "ops", "journal", "git-locks");
}
