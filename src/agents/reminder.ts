import type { AgentResult } from "./agent.ts";
import { compose } from "./prompt_text.ts";

/** The prompt after a turn that ended with no report. */
export function reminder({ how }: Pick<AgentResult, "how">, reporting: string): string {
  const why = how ? ` (it ${how})` : "";
  return compose([
    `Your turn ended with no report${why}. If the work isn't finished, go on with it. Then report.`,
    reporting,
  ]);
}
