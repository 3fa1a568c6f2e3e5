import { coversOf } from "../gates/covers.ts";
import { editGate, frontMatterText, resolveGate, stopSignature } from "../gates/edit_gate.ts";
import { BLOCKED, type Gate, PENDING } from "../gates/gate.ts";
import { readStops } from "../gates/read_gates.ts";
import { identityOf } from "../git/identity.ts";
import { dueCheckpoints, readSituation, type Situation, subtaskNamed } from "../line/situation.ts";
import { Draft } from "../plan/draft.ts";
import { decisionSplice } from "../plan/edit_milestone.ts";
import { PLANNING, STOP_NAME } from "../plan/files.ts";
import { refusePath } from "../plan/read_plan.ts";
import { literalText } from "../plan/subtask_body.ts";
import type { Caller } from "../project/caller.ts";
import { changePlan } from "../project/change_plan.ts";
import { refuseNoProject, writableProjectOf } from "../project/project.ts";
import { diskFiles } from "../store/disk_files.ts";
import { saveFiles } from "../store/save_files.ts";
import { ifPossible } from "../system/files.ts";
import { OpsError, restated, UsageError } from "../text/errors.ts";
import { formatFault } from "../text/fault.ts";
import { lazy } from "../text/lazy.ts";
import { oneLine } from "../text/plain.ts";
import { yamlString } from "../text/yaml.ts";

const SLOW_MS = 3000;

/** Writes the stop file, which halts every line. */
export async function stop(caller: Caller, options: { reason?: string } = {}): Promise<{ file: string }> {
  // A typo in the settings must not stand between a person and the brake.
  const project = await writableProjectOf({ ...caller, toleratesFaults: true });
  for (const fault of project.settingsFaults.filter(({ severity }) => severity === "error")) {
    project.warn(`only this machine is stopped, because of ${formatFault(fault)}`);
  }
  const { handle } = await identityOf(project.git);
  const write = (draft: Draft): { file: string } => {
    refuseNoProject(project, draft);
    return { file: writeStop(draft, { by: handle, reason: options.reason ?? "" }) };
  };
  if (!project.store.isShared) return changePlan(project, write, { summary: "stop" });

  // The brake must hold here even when the others can't be told. It takes no lock, which a silent remote may be holding.
  const stopHere = lazy(() => {
    const disk = diskFiles(project);
    const draft = new Draft(disk, new Date());
    const { file } = write(draft);
    saveFiles(project, draft.writes, disk);
    return file;
  });
  const timer = setTimeout(
    () => ifPossible(() => project.warn(`the remote is slow to answer; ${stopHere()} stops this machine already`)),
    SLOW_MS,
  );
  return changePlan(project, write, { summary: "stop" }).catch((error) => {
    throw restated(error, `only this machine is stopped, by ${stopHere()}: `, {
      "to tell the others": "ops team push",
    });
  }).finally(() => clearTimeout(timer));
}

/**
 * Sets a checkpoint, a human action or the stop file to `resuelta`. `files` is empty when it already was. With `fresh`,
 * the subtask of a human action starts again without its kept work. A `decision` is an answer that also goes
 * into the milestone's decisions.
 */
export async function resolve(
  caller: Caller,
  name: string,
  options: { note?: string; fresh?: boolean; decision?: string } = {},
): Promise<{ files: string[] }> {
  const project = await writableProjectOf(caller);
  const { decision } = options;
  if (decision?.trim() === "") throw new UsageError("--decision is empty");
  const note = [decision, options.note].filter(Boolean).join("\n\n");
  const { handle } = await identityOf(project.git);
  let reviewed: string | undefined;
  return changePlan(project, (draft) => {
    const situation = readSituation(draft, project.settings);
    const named = gatesNamed(situation, name);
    if (
      options.fresh &&
      !named.every((gate) => situation.gates.humanActions.some(({ file, task }) => task && file === gate.file))
    ) {
      throw new UsageError(`--fresh is for a human action on a subtask, and ${name} isn't one`);
    }
    const gates = named.filter((gate) => options.fresh || decision || !gate.isResolved);
    // A shared store runs this again on newer files, where the checkpoint may cover work that nobody here has seen.
    const covered = gates.flatMap((gate) => coversOf(gate) ?? []).join();
    if (reviewed && covered && covered !== reviewed) {
      throw new OpsError(`${name} has new work since this clone last read it`, {
        "to go on": `ops review ${name}, then resolve it again`,
      });
    }
    reviewed ??= covered;
    if (decision) {
      const task = situation.gates.humanActions.find(({ file }) => file === named[0]?.file)?.task;
      const isCheckpoint = situation.gates.checkpoints.some(({ file }) => file === named[0]?.file);
      const milestone = situation.plan.find(
        (task ? subtaskNamed(situation.plan, task)?.hito : isCheckpoint && named[0]?.name) || "",
      );
      // "Yes" would mean nothing to a later prompt.
      const asked = task && named[0] && named[0].text.split(BLOCKED).slice(1).at(-1)?.split("\n")[0];
      if (!milestone) throw new UsageError(`--decision is for a gate of one milestone, and ${name} names none`);
      draft.edit(milestone, [
        decisionSplice(
          milestone,
          decision + (asked ? `: ${literalText(`asked by ${task}, "${asked}"`)}` : ""),
          draft.now,
        ),
      ]);
    }
    const fields = options.fresh ? { fresh: yamlString(draft.now.toISOString()) } : undefined;
    for (const gate of gates) resolveGate(draft, gate, { by: handle, note, fields });
    return { files: gates.map(({ file }) => draft.shown(file)) };
  }, { summary: `resolve ${oneLine(name, 80)}` });
}

/** Every copy of the gate with that name or path, or the actions on that subtask. */
function gatesNamed(situation: Situation, name: string): Gate[] {
  const { files, gates: { stops, checkpoints, humanActions } } = situation;
  const all = [...stops, ...checkpoints, ...humanActions];
  const byPath = all.filter(({ file }) => files.shown(file) === name.replace(/^\.\//, ""));
  const byTask = humanActions.filter(({ task }) => task === name);
  if (byPath.length + byTask.length > 0) return [...byPath, ...byTask];

  refusePath(name);
  const bare = name.replace(/\.md$/i, "");
  const kinds = [
    bare.toUpperCase() === STOP_NAME || (bare === "stop" && !situation.plan.find(bare)) ? stops : [],
    checkpoints.filter((gate) => gate.name === bare),
    humanActions.filter((gate) => gate.name === bare),
  ].filter((kind) => kind.length > 0);
  const pending = kinds.filter((kind) => kind.some((gate) => !gate.isResolved));
  if (pending.length > 1) {
    throw new OpsError(`${name} names more than one gate`, {
      "give one of": pending.flat().map(({ file }) => files.shown(file)).join("\n"),
    });
  }
  const line = situation.plan.find(bare)?.line;
  if (pending.length === 0 && line && dueCheckpoints(situation, line).some(({ slug }) => slug === bare)) {
    throw new OpsError(`no checkpoint covers the work of ${bare} yet`, { "to write it": `ops autobuild ${line}` });
  }
  const found = pending[0] ?? kinds[0];
  if (found) return found;
  const waiting = all.filter((gate) => !gate.isResolved).map((gate) => gate.name);
  throw new OpsError(`no checkpoint, human action or stop file is named ${name}`, {
    pending: waiting.slice(0, 20).join(", ") || "none",
  });
}

function writeStop(draft: Draft, { by, reason }: { by: string; reason: string }): string {
  const existing = readStops(draft).find(({ file }) => !file.startsWith("/"));
  const file = existing?.file ?? `${PLANNING}/${STOP_NAME}.md`;
  const said = [oneLine(reason).replace(/^[#<>]/, "\\$&"), stopSignature(by, draft.now)].filter(
    Boolean,
  ).join("\n\n");
  const fields = { status: PENDING, by: yamlString(by) };
  const fresh = `${frontMatterText(fields)}${said}\n`;
  if (!existing) draft.write(file, fresh);
  // The new reason goes on top, where `context` finds it.
  else if (existing.isResolved) draft.write(file, `${fresh}\n${earlierStops(existing)}`);
  else if (!existing.problem || existing.isBare) draft.write(file, editGate(existing, fields, said));
  return draft.shown(file);
}

function earlierStops(gate: Gate): string {
  return `## Before\n\n${gate.text.slice(gate.frontMatter?.bodyStart ?? 0).replace(/^## Before\s+/m, "").trim()}\n`;
}
