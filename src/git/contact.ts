// Whether a remote answers, and what a failure to reach it means.
import { awakeNow } from "../system/clock.ts";
import { OpsError } from "../text/errors.ts";
import { shellWord } from "../text/plain.ts";
import type { Git } from "./git.ts";

const NETWORK_FAULT =
  /no answer in time|could not resolve|name resolution|no such host|connection (refused|reset|closed)|closed by remote host|timed out|timeout|network is (unreachable|down)|no route to host|(failed to|couldn't) connect|hung up|unexpected disconnect|early EOF|empty reply|broken pipe|(error|HTTP):? (5\d\d|408|429)/i;
/** A server in trouble may word that as a refusal. */
const SERVER_FAULT =
  /internal server error|service unavailable|bad gateway|gateway time-?out|internal api (error|unreachable)/i;
/** Waiting doesn't mend these. */
const REFUSAL =
  /authentication failed|denied|forbidden|not authorized|could not read (username|password)|host key verification|declined|(error|HTTP):? 4(?!08|29)\d\d/i;

interface Contact {
  /** When it last answered, unless a call has failed since. */
  answeredAt: number | undefined;
  answeringMs: number;
}

/** By repository, once its remote has answered this process. */
const contacts = new Map<string, Contact>();

class RemoteDown extends OpsError {}

export function noteContact({ cwd }: Git, hasAnswered: boolean): void {
  const [last, now] = [contacts.get(cwd), awakeNow()];
  if (hasAnswered) {
    contacts.set(cwd, { answeredAt: now, answeringMs: (last?.answeringMs ?? 0) + now - (last?.answeredAt ?? now) });
  } else if (last) last.answeredAt = undefined;
}

/** A clock that runs only between one answer of the remote and the next, so that it stands still in an outage. */
export function answeringMs({ cwd }: Git): number {
  return contacts.get(cwd)?.answeringMs ?? 0;
}

/** A remote that has never answered may be misspelt, so only the network's own words make that an outage. */
export function remoteFailure({ cwd, remote }: Git, action: string, cause: string): OpsError {
  const hasFallenSilent = contacts.has(cwd) && contacts.get(cwd)?.answeredAt === undefined;
  const isDown = SERVER_FAULT.test(cause) || (!REFUSAL.test(cause) && (hasFallenSilent || NETWORK_FAULT.test(cause)));
  return new (isDown ? RemoteDown : OpsError)(`cannot ${action}`, {
    cause,
    "to check": `git ls-remote ${shellWord(remote)}`,
  });
}

export function isRemoteDown(error: unknown): boolean {
  return error instanceof RemoteDown || (error instanceof OpsError && isRemoteDown(error.cause));
}
