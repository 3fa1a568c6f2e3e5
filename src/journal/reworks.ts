import * as z from "zod/mini";
import { type Records, records, type StateHome } from "./records.ts";

const reworkSchema = z.lazy(() => z.object({ feedback: z.string(), entries: z.number(), followUps: z.number() }));

/** Until a milestone is accepted: what it was last sent back with on this machine, and the traces that its plan then had. */
export function reworkRecords(home: StateHome): Records<z.infer<typeof reworkSchema>> {
  return records(home, "reworks", reworkSchema);
}
