import { timeLimit } from "../system/clock.ts";

/** Even a local command may wait for ever, on a filter or on an object that it has to fetch. */
const LONGEST_MS = 3_600_000;
/** What a call still gets after an interruption, since keeping work and releasing claims take git. */
const GRACE_MS = { local: 20_000, remote: 5000 };

export interface CallLimits {
  timeoutMs?: number;
  /** Ends it at once. */
  signal?: AbortSignal;
  isRemote?: boolean;
}

interface CallsInHand {
  calls: Set<{ startGrace(): void; cutIfRemote(): void }>;
  /** The remote has used up one call's grace, so no other waits for it. */
  isRemoteSilent: boolean;
}

const bySignal = new WeakMap<AbortSignal, CallsInHand>();

/** Gives a git call the signal that ends it: when its time is up, or shortly after `interruption`. */
export async function withinLimits<T>(
  { timeoutMs = LONGEST_MS, signal, isRemote, interruption }: CallLimits & { interruption?: AbortSignal },
  call: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const [ender, inHand] = [new AbortController(), interruption && callsUnder(interruption)];
  const cut = (): void => ender.abort();
  const limits = [timeLimit(timeoutMs, cut)];
  const own = {
    startGrace: () => void limits.push(timeLimit(GRACE_MS[isRemote ? "remote" : "local"], isRemote ? giveUp : cut)),
    cutIfRemote: () => void (isRemote && cut()),
  };
  function giveUp(): void {
    if (inHand) inHand.isRemoteSilent = true;
    for (const other of inHand?.calls ?? []) other.cutIfRemote();
  }
  if (signal?.aborted || (isRemote && inHand?.isRemoteSilent)) cut();
  if (interruption?.aborted) own.startGrace();
  signal?.addEventListener("abort", cut);
  inHand?.calls.add(own);
  try {
    return await call(ender.signal);
  } finally {
    for (const limit of limits) limit.cancel();
    signal?.removeEventListener("abort", cut);
    inHand?.calls.delete(own);
  }
}

function callsUnder(interruption: AbortSignal): CallsInHand {
  const known = bySignal.get(interruption);
  if (known) return known;
  const inHand: CallsInHand = { calls: new Set(), isRemoteSilent: false };
  interruption.addEventListener("abort", () => inHand.calls.forEach((call) => call.startGrace()));
  bySignal.set(interruption, inHand);
  return inHand;
}
