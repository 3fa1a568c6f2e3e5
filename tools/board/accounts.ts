import { addEvent, emptyAccount, type RunAccount } from "../../src/logs/account.ts";
import { eventsFile, loggedRuns, parseEvents } from "../../src/logs/run_log.ts";
import { followFile } from "../../src/logs/tail.ts";
import type { Location } from "../../src/store/locate.ts";

export type AccountOf = (run: string) => RunAccount;

/** Gives the function that tells what a run has done so far. It reads only the events that are new to it. */
export function followAccounts(location: Location): AccountOf {
  const followed = new Map<string, { account: RunAccount; read(): string }>();
  return (run) => {
    let log = followed.get(run);
    if (!log) {
      const kept = loggedRuns(location);
      for (const other of followed.keys()) if (!kept.includes(other)) followed.delete(other);
      followed.set(run, log = { account: emptyAccount(run), read: followFile(eventsFile(location, run)) });
    }
    for (const event of parseEvents(log.read())) addEvent(log.account, event);
    return log.account;
  };
}
