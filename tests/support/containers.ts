// Stand-ins for a process that can't be seen from here.
import { statSync, utimesSync } from "node:fs";

/** A process in another container. Its name sorts before that of any real one. */
export const ELSEWHERE = "0_1_another_1";

/** Makes a file look as if it was last touched `seconds` ago. */
export function setAge(path, seconds) {
  const then = new Date(Date.now() - seconds * 1000);
  utimesSync(path, then, then);
}

export function ageOf(path) {
  return (Date.now() - statSync(path).mtimeMs) / 1000;
}
