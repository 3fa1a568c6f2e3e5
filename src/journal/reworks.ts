import * as z from "zod/mini";
import { type Records, records, type StateHome } from "./records.ts";

/** For each milestone, the start of each text that it was sent back with on this machine, until it is accepted. */
export function reworkRecords(home: StateHome): Records<string[]> {
  return records(home, "reworks", z.array(z.string()));
}
