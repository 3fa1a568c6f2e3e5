import { readdirSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { endLeftovers } from "./descendants.ts";
import { ifExists, inFolder, removeIfExists } from "./files.ts";
import { HEARTBEAT_TIMEOUT_MS, isAlive, thisProcess } from "./process_identity.ts";
import { Bell } from "./sleep.ts";

// Lamport's bakery, in a folder. Each contender owns files named `<number>.<process>.<serial>.<room>`, so waiters are served
// in order, and a dead holder's file can be removed with no risk of removing its successor's.
const CHOOSING = 0;

interface Ticket {
  name: string;
  number: number;
  /** How many may hold the lock while it does. */
  room: number;
}

export type Release = () => void;

let serial = 0;
const released = new Bell();

/** Waits its turn for a lock that `room` may hold at once, across processes. Throws the signal's reason when that aborts first. */
export async function acquireLock(folder: string, signal?: AbortSignal, room = 1): Promise<Release> {
  const { ticket, release } = takeTicket(folder, room);
  try {
    for (let round = 0; await isBehindAnother(folder, ticket); round++) {
      signal?.throwIfAborted();
      await released.wait(Math.min(2 + round, 25));
    }
    return release;
  } catch (error) {
    release();
    throw error;
  }
}

/** Takes the lock only if nobody holds it or waits for it. */
export async function tryLock(folder: string): Promise<Release | undefined> {
  const { ticket, release } = takeTicket(folder);
  if (!await isBehindAnother(folder, ticket)) return release;
  release();
  return undefined;
}

export async function withLock<T>(folder: string, action: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
  const release = await acquireLock(folder, signal);
  try {
    return await action();
  } finally {
    release();
  }
}

/** Keeps a file fresh for the processes that can't see this one. Gives the function that stops it. */
export function startHeartbeat(file: string): () => void {
  const timer = setInterval(() => ifExists(() => utimesSync(file, new Date(), new Date())), HEARTBEAT_TIMEOUT_MS / 6);
  timer.unref();
  return () => clearInterval(timer);
}

function takeTicket(folder: string, room = 1): { ticket: Ticket; release: Release } {
  const owner = `${thisProcess()}.${++serial}.${room}`;
  const choosing = join(folder, `${CHOOSING}.${owner}`);
  inFolder(choosing, () => writeFileSync(choosing, ""));
  const number = Math.max(...listTickets(folder).map((ticket) => ticket.number)) + 1;
  const name = `${number}.${owner}`;
  try {
    renameSync(choosing, join(folder, name));
  } catch (error) {
    removeIfExists(choosing);
    throw error;
  }
  const stopHeartbeat = startHeartbeat(join(folder, name));
  const release = (): void => {
    stopHeartbeat();
    removeIfExists(join(folder, name));
    released.ring();
  };
  return { ticket: { name, number, room }, release };
}

async function isBehindAnother(folder: string, own: Ticket): Promise<boolean> {
  const isAhead = (other: Ticket): boolean =>
    other.number < own.number || (other.number === own.number && other.name < own.name);
  // Two listings: a contender that finished choosing during the first shows its number in the second.
  for (const blocks of [(other: Ticket) => other.number === CHOOSING, isAhead]) {
    const rooms = [own.room];
    for (const { name, number, room } of listTickets(folder).filter(blocks)) {
      const holder = name.split(".")[1] ?? "";
      if (!isAlive(holder, join(folder, name))) {
        await endLeftovers(holder);
        removeIfExists(join(folder, name));
      } else if (number === CHOOSING || rooms.push(room) > Math.min(...rooms)) return true;
    }
  }
  return false;
}

function listTickets(folder: string): Ticket[] {
  return readdirSync(folder).filter((name) => /^\d+\./.test(name)).map((name) => ({
    name,
    number: parseInt(name),
    room: Number(name.split(".")[3]) || 1,
  }));
}
