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
export { cancel, type CancelOptions } from "./runner/cancel.ts";
export type { AutobuildOptions } from "./runner/loop/run.ts";
export { importPlan } from "./src/import/import_plan.ts";
export type { LineReport } from "./src/line/line_report.ts";
export type { LineEnding, LineResult, RunEvent, RunResult } from "./src/logs/events.ts";
export { followLogs } from "./src/logs/follow_logs.ts";
export { type LogOptions, type Logs, readLogs } from "./src/logs/read_logs.ts";
export { type Details, details } from "./src/plan/details.ts";
export type { BrokenMilestone, Milestone, State, Subtask } from "./src/plan/milestone.ts";
export { parseMilestone } from "./src/plan/parse_milestone.ts";
export type { Caller, ProjectOptions } from "./src/project/caller.ts";
export type { Notification } from "./src/project/notify.ts";
export { openProject, type Project } from "./src/project/project.ts";
export { accept, type Accepted, type AcceptOptions } from "./src/review/accept.ts";
export { type Packet, reviewPacket } from "./src/review/packet.ts";
export { preparePullRequest, type PullRequest } from "./src/review/pull_request.ts";
export { rework, type Reworked } from "./src/review/rework.ts";
export { type LineStatus, type Status, status } from "./src/review/status.ts";
export { type TryOptions, tryWork } from "./src/review/try_work.ts";
export { type Waiting, waitingForPerson } from "./src/review/waiting.ts";
export { check, type CheckReport } from "./src/status/check.ts";
export { type Context, context } from "./src/status/context.ts";
export { doctor, type DoctorOptions, type Finding } from "./src/status/doctor.ts";
export { resolve, stop } from "./src/status/open_and_close.ts";
export { type Report, report } from "./src/status/report.ts";
export { VERSION } from "./src/system/version.ts";
export { type SyncResult, teamCheck, teamIndex } from "./src/team/compare.ts";
export { joinCentral } from "./src/team/join_central.ts";
export { teamPull, teamPush } from "./src/team/sync.ts";
export { OpsError } from "./src/text/errors.ts";
export type { Fault } from "./src/text/fault.ts";
export { addSubtask } from "./src/tracker/add_subtask.ts";
export { applyProposals } from "./src/tracker/apply_proposals.ts";
export { audit } from "./src/tracker/audit.ts";
export { claimSubtask } from "./src/tracker/claim.ts";
export { listClaims, staleClaims } from "./src/tracker/claims.ts";
export { approveSubtask } from "./src/tracker/done.ts";
export { draftMilestone, type DraftRequest } from "./src/tracker/draft_milestone.ts";
export { endSitting } from "./src/tracker/end.ts";
export { initMilestone } from "./src/tracker/init_milestone.ts";
export { type Listing, listMilestones } from "./src/tracker/listing.ts";
export type { MilestoneOutline } from "./src/tracker/new_milestone.ts";
export { recoveryOf } from "./src/tracker/recovery.ts";
export { releaseSubtask } from "./src/tracker/release.ts";
export { resumeMilestone, type Resumption } from "./src/tracker/resume.ts";
export { stampSubtask } from "./src/tracker/stamp.ts";
export { startSitting } from "./src/tracker/start.ts";
export { updateMilestone } from "./src/tracker/update.ts";
export { clean } from "./src/workspace/clean.ts";
export { type Board, openBoard } from "./tools/board/server.ts";
export { init, type InitOptions, type InitResult } from "./tools/init/init.ts";
