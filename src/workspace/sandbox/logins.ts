import { existsSync, mkdirSync, renameSync, rmdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { ifPossible, parseJson, readIfRegular, removeTree, resolvedPath } from "../../system/files.ts";
import { sleep } from "../../system/sleep.ts";
import type { AgentFolder } from "./agent_folders.ts";

const SYNC_MS = 100;
/** A CLI takes another's lock for abandoned when it hasn't been touched for a while. */
const STALE_MS = 60_000;

/** A login that a confined CLI has a copy of. */
export interface SharedLogin {
  /** Whether there is a login whose renewals must wait for `mayConnect`. */
  takesTurns: boolean;
  /** Call before each connection. False means that it is for a renewal which someone else has just made. */
  mayConnect(): Promise<boolean>;
  end(): void;
}

/**
 * Keeps the login files in a CLI's folder and in its stand-in the same, whichever side renews them. A mount of the
 * file wouldn't: it goes on showing the old one once that is replaced. A refresh token can be used only once, so a
 * CLI that holds its own copy of the lock gets to the network only with the real one.
 */
export function shareLogin(
  { logins, renewalLock }: AgentFolder,
  folders: { real: string; standIn: string },
): SharedLogin {
  const agreed = new Map<string, string | undefined>();
  const [realLock, ownLock] = [folders.real, folders.standIn].map((folder) => join(folder, renewalLock ?? "")) as [
    string,
    string,
  ];
  const isRenewing = (): boolean => renewalLock !== undefined && existsSync(ownLock);
  let [isHeld, hasEnded, isOvertaken] = [false, false, false];

  function sync(): void {
    // Asked first: a CLI writes its login before it lets go.
    const isDone = hasEnded || !isRenewing();
    for (const name of logins) {
      const real = resolvedPath(join(folders.real, name));
      const [theirs, ours] = [wholeJson(real), wholeJson(join(folders.standIn, name))];
      if (theirs !== undefined && theirs !== agreed.get(name)) {
        replace(join(folders.standIn, name), theirs);
        isOvertaken = agreed.has(name);
        agreed.set(name, theirs);
      } else if (ours !== undefined && theirs !== undefined && ours !== theirs) {
        replace(real, ours);
        agreed.set(name, ours);
      }
    }
    if (isHeld) ifPossible(() => isDone ? rmdirSync(realLock) : utimesSync(realLock, new Date(), new Date()));
    if (isDone) isHeld = isOvertaken = false;
  }

  if (renewalLock) removeTree(ownLock);
  sync();
  const timer = setInterval(() => ifPossible(sync), SYNC_MS);
  return {
    takesTurns: renewalLock !== undefined && agreed.size > 0,
    async mayConnect() {
      while (isRenewing() && !isHeld && !hasEnded) {
        const touched = statSync(realLock, { throwIfNoEntry: false })?.mtimeMs;
        if (touched && Date.now() - touched > STALE_MS) ifPossible(() => rmdirSync(realLock));
        isHeld = ifPossible(() => mkdirSync(realLock) ?? true) ?? false;
        if (!isHeld) await sleep(20);
      }
      sync();
      return !isOvertaken;
    },
    end() {
      hasEnded = true;
      clearInterval(timer);
      sync();
      for (const name of logins) removeTree(join(folders.standIn, name));
    },
  };
}

/** Nothing for a file that is half written. */
function wholeJson(path: string): string | undefined {
  const text = readIfRegular(path);
  return parseJson(text) !== undefined ? text : undefined;
}

function replace(path: string, text: string): void {
  const next = `${path}.${process.pid}.new`;
  removeTree(next);
  writeFileSync(next, text, { mode: 0o600, flag: "wx", flush: true });
  renameSync(next, path);
}
