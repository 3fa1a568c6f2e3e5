import { mkdirSync, symlinkSync } from "node:fs";
import { findProgram } from "../../src/system/find_program.ts";

/** An environment whose PATH has only git, a shell and what the test put in `bin/`, whatever the machine has. */
export function programsOnly(scratch) {
  mkdirSync(scratch.path("bin"), { recursive: true });
  for (const name of ["git", "sh"]) symlinkSync(findProgram(name, scratch.env.PATH), scratch.path(`bin/${name}`));
  return { PATH: scratch.path("bin") };
}
