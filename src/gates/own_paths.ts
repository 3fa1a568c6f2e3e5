import { CHECKPOINTS, isDataFile, MILESTONES, PLANNING } from "../plan/files.ts";
import { isStopName } from "./read_gates.ts";

const INSTALLED =
  /^(tools\/ops\.js|(planning|(planning\/)?checkpoints)\/README\.md|\.(claude|codex|gemini|opencode|agents)\/.*)$/;

/** Ends the name of a plan or a gate while it is being saved. */
export const TEMPORARY = ".ops-tmp";

/**
 * What a path from the project's root is to ops. A file in the first checkpoint folder is `maybe-gate`: its text
 * decides, since a project may keep something else there.
 */
export function ownKind(path: string): "plan" | "gate" | "maybe-gate" | undefined {
  // Letter case is ignored because it is on many disks.
  const [top, second = "", third, fourth] = path.toLowerCase().split("/");
  if (top === MILESTONES) return "plan";
  if (top === CHECKPOINTS) return isDataFile(second) && third === undefined ? "maybe-gate" : undefined;
  if (top !== PLANNING || fourth !== undefined) return undefined;
  if (third === undefined) return isStopName(second) ? "gate" : undefined;
  return ["human", "checkpoints"].includes(second) && isDataFile(third) ? "gate" : undefined;
}

/** Whether a path is somebody's work: no plan or gate, nothing that `ops init` installs, and no agent's settings. */
export function isCode(path: string): boolean {
  return !ownKind(path) && !INSTALLED.test(path) && !path.endsWith(TEMPORARY);
}
