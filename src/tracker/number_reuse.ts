import * as z from "zod/mini";
import { type Records, records } from "../journal/records.ts";
import type { Location } from "../store/locate.ts";

/** When each number of a milestone last went to another subtask, in epoch milliseconds. */
type Reuse = Record<string, number>;

/** A commit can't be rewritten as the plan is, so one from before now names the wrong subtask by these numbers. */
export function rememberReuse(location: Location, hito: string, ids: readonly string[]): void {
  const now = Object.fromEntries(ids.map((id) => [id, Date.now()]));
  if (ids.length > 0) reuses(location).write(hito, { ...reuseOf(location, hito), ...now });
}

export function reuseOf(location: Location, hito: string): Reuse {
  return reuses(location).read(hito) ?? {};
}

function reuses(location: Location): Records<Reuse> {
  return records(location, "renumbered", z.record(z.string(), z.number()));
}
