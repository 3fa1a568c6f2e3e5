import { shortCommit } from "../../src/git/git.ts";
import { fetchBase } from "../../src/history/tips.ts";
import { isPaused } from "../../src/journal/queues.ts";
import { eventsFile } from "../../src/logs/run_log.ts";
import { notify } from "../../src/project/notify.ts";
import { stopwatch } from "../../src/system/clock.ts";
import { backoffMs, sleep } from "../../src/system/sleep.ts";
import { OpsError } from "../../src/text/errors.ts";
import { type Failure, lastLines } from "../../src/text/failure.ts";
import { oneLine } from "../../src/text/plain.ts";
import { blamesSandbox } from "../../src/workspace/sandbox/refusals.ts";
import { verifyCommit } from "../../src/workspace/verify.ts";
import { baselineOf, verifyOnLine, withChecker } from "./checker.ts";
import { baseTip, moveWithBase, withBase } from "./follow_base.ts";
import type { Line } from "./line.ts";
import { Place } from "./place.ts";

const LONGEST_BACKOFF_MS = 2 * 60_000;
/** How long a run that doesn't watch waits for an outage to end. */
export const PATIENCE_MS = 60 * 60_000;

/** The line is green, and wouldn't be with its base. */
export class RedBase extends OpsError {}

/** A commit that the line has, or would have with its base, and why it is red. */
interface RedCommit {
  commit: string;
  tip: string | undefined;
  failure: Failure;
}

/**
 * Starts the line from its base or brings the base in, if that is green, so that no agent is paid to fight a failure
 * that isn't its own. In a fleet only a merge takes a turn, since each machine checks the tip for itself, and one that
 * `wasGreen` trusts a merge that another has checked.
 */
export async function makeFitToBuildOn(line: Line, signal: AbortSignal, { wasGreen = false } = {}): Promise<void> {
  const place = new Place(line);
  try {
    if (!line.queue.isShared || await needsMerge(line)) await place.hold(signal);
    if (line.queue.isShared && !await needsMerge(line)) {
      await place.leave();
      if (wasGreen && await line.branch.tip(Infinity)) return;
    }
    await followUnlessRed(line, place, signal);
  } finally {
    await place.leave();
  }
}

async function needsMerge(line: Line): Promise<boolean> {
  const [base, tip] = await Promise.all([baseTip(line), line.branch.tip()]);
  return tip !== undefined && await withBase(line, tip, base) !== tip;
}

async function followUnlessRed(line: Line, place: Place, signal: AbortSignal): Promise<void> {
  for (let red; (red = await followGreenBase(line, signal));) {
    const { commit, tip, failure } = red;
    const ofTip = tip === commit ? failure : tip && await checkBaseline(line, tip, signal);
    if (!ofTip) throw refusal(line, red);
    if (line.health !== "green") throw refusal(line, { commit: tip ?? commit, tip, failure: ofTip });
    await waitOutOutage(line, place, { failure: ofTip, signal });
  }
}

/**
 * Pauses a line whose untouched tip has turned red, and returns once that is green again, by itself or with a newer
 * base. Call it with the first place in the queue.
 */
export async function waitOutOutage(
  line: Line,
  place: Place,
  { failure, signal, task }: { failure: Failure; signal: AbortSignal; task?: string },
): Promise<void> {
  const { name, host: { project }, emit } = line;
  const isSecond = isPaused(line.queue.read());
  await place.hold(signal, "paused");
  // In a fleet several may find the line red at once, and the first has waited for all.
  if (isSecond) return place.hold(signal);
  const text = `${line.branch.name} is red with no change, so its run pauses: ${oneLine(failure.why, 300)}${
    suspicionOf(task)
  }`;
  notify(project, { type: "outage", text, line: name, file: eventsFile(project, line.run) });
  for (let tries = 0, pausedMs = 0; line.options.watch || pausedMs < PATIENCE_MS; tries++) {
    const waitMs = backoffMs(tries, LONGEST_BACKOFF_MS);
    const { why, output } = failure;
    emit({
      type: "outage",
      line: name,
      state: tries > 0 ? "lasts" : "started",
      why: why + suspicionOf(task),
      output,
      until: new Date(Date.now() + waitMs).toISOString(),
    });
    await sleep(waitMs, signal);
    signal.throwIfAborted();
    const elapsed = stopwatch();
    await line.refresh(signal);
    const still = await tryAgain(line, signal);
    if (!still) {
      emit({ type: "outage", line: name, state: "over" });
      return place.hold(signal);
    }
    failure = still;
    pausedMs += waitMs + elapsed();
  }
  throw new OpsError(`${line.branch.name} has been red with no change for an hour: ${failure.why}`, {
    output: lastLines(failure.output),
    "to go on":
      `get the checks working again, then: ops autobuild ${name}\nwith --watch, a run waits for as long as it takes`,
  });
}

async function tryAgain(line: Line, signal: AbortSignal): Promise<Failure | undefined> {
  const tip = await line.branch.existingTip();
  const { failure } = await withChecker(line, { signal }, (context) => verifyCommit(context, baselineOf(line, tip)));
  if (!failure) return undefined;
  // Someone may have mended it on the base.
  await fetchBase(line.host.project, line.base);
  const hasNews = await withBase(line, tip, await baseTip(line)) !== tip;
  return hasNews && !await followGreenBase(line, signal) ? undefined : failure;
}

/** The line moves only to what passed the checks, unless `--allow-red` says otherwise. */
async function followGreenBase(line: Line, signal: AbortSignal): Promise<RedCommit | undefined> {
  for (let isChecked = false;; isChecked = true) {
    const [base, tip] = await Promise.all([baseTip(line), line.branch.tip()]);
    const commit = await withBase(line, tip, base);
    // After a lost race, the winner may have brought the base in.
    if (isChecked && commit === tip) return undefined;
    const failure = await checkBaseline(line, commit, signal);
    const red = failure && { commit, tip, failure };
    if (red && !line.options.allowRed) return red;
    if (red) line.host.project.warn(`${refusal(line, red).summary}; going on because of --allow-red`);
    line.health = red ? "red" : "green";
    if (await moveWithBase(line, { tip, commit, base })) return undefined;
  }
}

async function checkBaseline(line: Line, commit: string, signal: AbortSignal): Promise<Failure | undefined> {
  const { name, settings: { verify = [], setup, copy } } = line;
  if (verify.length + setup.length + copy.length === 0) return undefined;
  line.emit({ type: "baseline", line: name, commit, state: "started" });
  const { failure } = await withChecker(
    line,
    { signal },
    (context) => verifyOnLine(line, context, baselineOf(line, commit)),
  );
  line.emit({ type: "baseline", line: name, commit, state: failure ? "red" : "green" });
  return failure;
}

function refusal({ name, base, branch, settings }: Line, { commit, tip, failure }: RedCommit): OpsError {
  const isMerge = tip !== undefined && tip !== commit;
  const what = isMerge
    ? `${branch.name} would be red before any change with ${base.name} in it, so it stays at ${shortCommit(tip)}`
    : `${branch.name} is red before any change, at ${shortCommit(commit)}`;
  const advice = blamesSandbox(failure)
    ? "change those settings if that is the cause, and run this again"
    : isMerge
    ? `fix it on ${base.name}, or if that alone is green: git switch ${branch.name} && git merge ${base.name}, then fix, commit and switch back`
    : `fix it on ${base.name}, or on ${branch.name} if the base alone is green, or correct \`verify\`, \`setup\` or \`services\` in .milestones/config.yml`;
  return new (isMerge ? RedBase : OpsError)(`${what}: ${failure.why}`, {
    output: lastLines(failure.output),
    "to go on": `${advice}\nif the first subtask is to fix it: ops autobuild ${name} --allow-red`,
    "if it is green by hand": settings.sandbox
      ? "it ran in the sandbox; see what a build is given: ops doctor --quick"
      : undefined,
  });
}

function suspicionOf(task: string | undefined): string {
  return task ? `. It was first seen with ${task}, whose checks may have broken something that builds share` : "";
}
