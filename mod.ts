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
export type { AgentPhase, AgentStatus, Tokens } from "./src/agents/agent.ts";
export type { Halt } from "./src/gates/halts.ts";
export type { Repository } from "./src/git/repository.ts";
export type { Published } from "./src/history/plan_history.ts";
export { type Imported, type ImportedMilestone, type ImportOptions, importPlan } from "./src/import/import_plan.ts";
export type { CheckResult } from "./src/journal/landings.ts";
export type { Queued } from "./src/journal/queues.ts";
export type { Flake } from "./src/line/evidence.ts";
export type { LineReport, TaskSummary } from "./src/line/line_report.ts";
export type { ClaimAccount, PhaseSpan, PhaseTotal, RunAccount } from "./src/logs/account.ts";
export type {
  EventBody,
  FailureCause,
  JobStep,
  LineEnding,
  LineResult,
  OfTask,
  RunEvent,
  RunResult,
} from "./src/logs/events.ts";
export { followLogs, type Output } from "./src/logs/follow_logs.ts";
export { type LogOptions, type Logs, readLogs } from "./src/logs/read_logs.ts";
export { type AnnotationKind, type Claim, type Details, details, type Reference } from "./src/plan/details.ts";
export type { Sides } from "./src/plan/merge_milestone.ts";
export type {
  BrokenMilestone,
  Milestone,
  MilestoneHead,
  Phase,
  Section,
  SectionName,
  Span,
  State,
  Subtask,
} from "./src/plan/milestone.ts";
export { parseMilestone } from "./src/plan/parse_milestone.ts";
export type { Annotations } from "./src/plan/subtask_body.ts";
export type { Caller, Progress, ProjectOptions } from "./src/project/caller.ts";
export type { Notification } from "./src/project/notify.ts";
export { openProject, type Project } from "./src/project/project.ts";
export { accept, type Accepted, type AcceptOptions } from "./src/review/accept.ts";
export type { ChangedFile } from "./src/review/changed_files.ts";
export type { Whereabouts } from "./src/review/locate_work.ts";
export { type FlaggedFile, type Packet, type PacketEntry, reviewPacket } from "./src/review/packet.ts";
export { preparePullRequest, type PullRequest } from "./src/review/pull_request.ts";
export { rework, type Reworked } from "./src/review/rework.ts";
export { type LineStatus, type Status, status } from "./src/review/status.ts";
export { type TryOptions, tryWork } from "./src/review/try_work.ts";
export type { Obstacle } from "./src/review/unvouched.ts";
export { type Waiting, waitingForPerson } from "./src/review/waiting.ts";
export type { CommitRules } from "./src/settings/line_settings.ts";
export type { AgentName } from "./src/settings/schema.ts";
export { check, type CheckReport } from "./src/status/check.ts";
export { type Context, context } from "./src/status/context.ts";
export { doctor, type DoctorOptions, type Finding, type Topic } from "./src/status/doctor.ts";
export { resolve, stop } from "./src/status/open_and_close.ts";
export { type Report, report, type Tally } from "./src/status/report.ts";
export type { Location } from "./src/store/locate.ts";
export type { SyncState } from "./src/store/shared/overlay.ts";
export { VERSION } from "./src/system/version.ts";
export { type SyncOptions, type SyncResult, teamCheck, teamIndex } from "./src/team/compare.ts";
export { joinCentral, type Joined } from "./src/team/join_central.ts";
export { teamPull, teamPush } from "./src/team/sync.ts";
export type { CommitStyle } from "./src/text/commit_message.ts";
export { type ErrorDetails, OpsError } from "./src/text/errors.ts";
export type { Fault, Problem } from "./src/text/fault.ts";
export type { Cost } from "./src/text/format.ts";
export type { FrontMatter } from "./src/text/front_matter.ts";
export type { Side } from "./src/text/merge_keyed.ts";
export type { Heading } from "./src/text/outline.ts";
export type { YamlMapping } from "./src/text/yaml.ts";
export { type Added, type Addition, addSubtask } from "./src/tracker/add_subtask.ts";
export type { Remarks } from "./src/tracker/annotate_milestone.ts";
export { applyProposals, type Settled } from "./src/tracker/apply_proposals.ts";
export { type Audit, audit, type AuditedMilestone } from "./src/tracker/audit.ts";
export type { Cancelled } from "./src/tracker/cancel.ts";
export type { CheckedWork } from "./src/tracker/check_work.ts";
export { type ClaimReply, claimSubtask } from "./src/tracker/claim.ts";
export { type HeldClaim, listClaims, staleClaims } from "./src/tracker/claims.ts";
export { type Approved, approveSubtask, type DoneRequest } from "./src/tracker/done.ts";
export { type Drafted, draftMilestone, type DraftRequest } from "./src/tracker/draft_milestone.ts";
export { type Ended, type EndRequest, endSitting } from "./src/tracker/end.ts";
export { type Initialised, initMilestone } from "./src/tracker/init_milestone.ts";
export { type ListedMilestone, type ListedSubtask, type Listing, listMilestones } from "./src/tracker/listing.ts";
export type { NamedEvidence } from "./src/tracker/named_evidence.ts";
export type { MilestoneOutline, PhaseOutline, SubtaskOutline } from "./src/tracker/new_milestone.ts";
export type { NextStep } from "./src/tracker/next_step.ts";
export type { QaArea, QaList, QaVerdict } from "./src/tracker/qa.ts";
export type { Wave } from "./src/tracker/record_work.ts";
export { type Proposal, type Recovery, recoveryOf } from "./src/tracker/recovery.ts";
export { releaseSubtask } from "./src/tracker/release.ts";
export { resumeMilestone, type Resumption } from "./src/tracker/resume.ts";
export type { ProfileChoice } from "./src/tracker/role_presets.ts";
export { stampSubtask } from "./src/tracker/stamp.ts";
export { type Refreshed, type Started, startSitting } from "./src/tracker/start.ts";
export type { MilestoneSummary } from "./src/tracker/summary.ts";
export { type Update, type Updated, updateMilestone } from "./src/tracker/update.ts";
export { clean, type Cleaned } from "./src/workspace/clean.ts";
export { type Board, type BoardOptions, openBoard } from "./tools/board/server.ts";
export { type Detected, init, type InitOptions, type InitResult } from "./tools/init/init.ts";
