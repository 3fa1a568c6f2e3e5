import { WRITES_A_FILE } from "./scratch.ts";

const ALL_MET = JSON.stringify({ criteria: [1, 2, 3, 4].map((n) => ({ n, met: true, evidence: "Tried" })) });

/** An agent that plans, builds, and finds up to four acceptance criteria met. */
export const MEETS_CRITERIA = `case $OPS_PHASE in
  validate) echo '${ALL_MET}' > "$OPS_RESULT" ;;
  plan) echo "A plan" ;;
  *) ${WRITES_A_FILE} ;;
esac`;

/** A milestone's subtasks, as their lines. */
export const subtaskLines = (text) => text.match(/^- \[.\] \d.*/gm);

export const criteriaOf = (text) =>
  /## Acceptance\n([^]*?)\n\n/.exec(text)?.[1].split("\n").map((line) => line.slice(2));
