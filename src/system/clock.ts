const TICK_MS = 250;

let lastSeen: number | undefined;
let suspendedMs = 0;

/**
 * Milliseconds on a clock that nobody can set, and that stands still while this process is suspended or the machine
 * sleeps. It is looked at several times a second, so a long gap can only be one of those.
 */
export function awakeNow(): number {
  const now = performance.now();
  if (lastSeen === undefined) setInterval(awakeNow, TICK_MS).unref();
  else if (now - lastSeen > 4 * TICK_MS) suspendedMs += now - lastSeen;
  lastSeen = now;
  return now - suspendedMs;
}

/** Gives a function that says how many whole milliseconds have passed since, on that clock. */
export function stopwatch(): () => number {
  const started = awakeNow();
  return () => Math.round(awakeNow() - started);
}

export interface TimeLimit {
  restart(): void;
  cancel(): void;
}

/** Calls `onReached` once that much time has passed on that clock. */
export function timeLimit(milliseconds: number, onReached: () => void): TimeLimit {
  let elapsed = stopwatch();
  function look(): void {
    const left = milliseconds - elapsed();
    if (left > 0) timer = setTimeout(look, left);
    else onReached();
  }
  let timer = setTimeout(look, milliseconds);
  return { restart: () => void (elapsed = stopwatch()), cancel: () => clearTimeout(timer) };
}
