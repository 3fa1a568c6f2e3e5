import { OpsError } from "../text/errors.ts";
import { fullId, type State, type Subtask } from "./milestone.ts";

/** Where each state may go, and the `ops milestone` command that takes it there. */
const MOVES: Record<State, Partial<Record<State, string>>> = {
  " ": { ">": "start", "~": "end", "-": "cancel" },
  ">": { " ": "release", "~": "end", "-": "cancel" },
  "~": { x: "done", ">": "recover", "-": "cancel" },
  x: {},
  "-": {},
};

export function requireMove(subtask: Subtask, to: State): void {
  if (MOVES[subtask.state][to]) return;
  const legal = Object.entries(MOVES[subtask.state]).map(([state, command]) =>
    `[${state}] by: ops milestone ${command} ${subtask.hito}${command === "recover" ? "" : ` ${subtask.id}`}`
  );
  throw new OpsError(`${fullId(subtask)} is [${subtask.state}], and can't go to [${to}]`, {
    "it can go to": legal.join("\n") ||
      `nothing: [${subtask.state}] is final; for more work: ops milestone add ${subtask.hito} "what to build"`,
  });
}
