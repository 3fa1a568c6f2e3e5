/**
 * autobuild as a library: what the `ops` command does, as typed functions.
 *
 * ```ts
 * import { autobuild, context, openProject } from "autobuild";
 *
 * const project = await openProject({ cwd: "/srv/shop" });
 * if (!(await context(project, { line: "admin" })).blocked) {
 *   await autobuild(project, { line: "admin", onEvent: (event) => console.log(event.type) });
 * }
 * ```
 *
 * @module
 */
export { autobuild } from "./runner/autobuild.ts";
export type { LineEnding, LineResult, RunEvent, RunResult } from "./runner/events.ts";
export type { AutobuildOptions } from "./runner/run.ts";
export { OpsError } from "./src/errors.ts";
export type { Fault } from "./src/fault.ts";
export { type Details, details } from "./src/plan/details.ts";
export type { BrokenMilestone, Milestone, State, Subtask } from "./src/plan/milestone.ts";
export { parseMilestone } from "./src/plan/parse_milestone.ts";
export { openProject, type Project, type ProjectOptions } from "./src/project.ts";
export { check, type CheckReport } from "./src/status/check.ts";
export { type Context, context } from "./src/status/context.ts";
export type { LineReport } from "./src/status/line_report.ts";
export { resolve, stop } from "./src/status/open_and_close.ts";
export { VERSION } from "./src/version.ts";
export { init, type InitOptions, type InitResult } from "./tools/init/init.ts";
