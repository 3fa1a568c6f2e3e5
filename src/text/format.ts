const twoDigits = (value: number): string => String(value).padStart(2, "0");

/** `YYYY-MM-DD HH:MM` on the local clock, as plan files write it. */
export function localMinute(time: Date): string {
  const day = `${time.getFullYear()}-${twoDigits(time.getMonth() + 1)}-${twoDigits(time.getDate())}`;
  return `${day} ${twoDigits(time.getHours())}:${twoDigits(time.getMinutes())}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 9950) return `${(milliseconds / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${twoDigits(seconds % 60)}s`;
  if (seconds >= 2 * 86_400) return `${Math.floor(seconds / 86_400)}d${twoDigits(Math.floor(seconds / 3600) % 24)}h`;
  return `${Math.floor(seconds / 3600)}h${twoDigits(Math.floor(seconds / 60) % 60)}m`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_950 ? `${(bytes / 1000).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** What agent calls cost. A call that reports nothing is counted apart, since unknown isn't zero. */
export interface Cost {
  /** The sum of the calls that reported a cost. */
  usd: number;
  /** How many calls reported none. */
  unknownCalls: number;
}

export const NO_COST: Cost = { usd: 0, unknownCalls: 0 };

export function addCall(cost: Cost, usd: number | undefined): Cost {
  return { usd: cost.usd + (usd ?? 0), unknownCalls: cost.unknownCalls + (usd === undefined ? 1 : 0) };
}

/** `isExact` is for a cost that will be read back and added to others. */
export function formatCost(cost: Cost, { isExact = false } = {}): string {
  const dollars = `$${
    isExact ? cost.usd.toFixed(6).replace(/0{1,4}$/, "") : cost.usd.toFixed(cost.usd > 0 && cost.usd < 0.01 ? 4 : 2)
  }`;
  if (cost.unknownCalls === 0) return dollars;
  return cost.usd === 0 ? "unknown" : `${dollars} + unknown`;
}

/** Reads what `formatCost` wrote into a plan. */
export function readCost(written: string): Cost {
  return { usd: Number(/\$([\d.]+)/.exec(written)?.[1] ?? 0), unknownCalls: Number(written.endsWith("unknown")) };
}

export function sumCosts(parts: readonly { cost?: Cost }[]): Cost | undefined {
  return parts.reduce<Cost | undefined>(
    (sum, { cost }) =>
      sum && cost ? { usd: sum.usd + cost.usd, unknownCalls: sum.unknownCalls + cost.unknownCalls } : sum ?? cost,
    undefined,
  );
}
