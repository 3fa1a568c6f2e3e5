import { lstatSync, mkdirSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import type { LineSettings } from "../settings/line_settings.ts";
import { ifPossible } from "../system/files.ts";
import { startNetwork } from "./network/private_network.ts";
import { type Confinement, hasOwnNetwork } from "./sandbox/confine.ts";
import { requireSandbox } from "./sandbox/programs.ts";
import { type Workspace, workspacesFolder } from "./workspace.ts";

const HOSTS_NOTED = 200;

/** What the sandbox needs to know of a worktree, for one subtask's commands. */
export function confinementIn(worktree: Workspace, task: string): Omit<Confinement, "settings" | "given"> {
  const { project, networks, traffic, tools } = worktree.host;
  return {
    project,
    worktree,
    tools: tools(),
    caches: join(workspacesFolder(project), "cache"),
    network(bubblewrap) {
      // One relay that was killed mustn't end a night's run.
      if (networks.get(worktree.folder)?.hasEnded()) {
        networks.get(worktree.folder)?.close();
        networks.delete(worktree.folder);
      }
      const network = networks.get(worktree.folder) ?? startNetwork(bubblewrap);
      networks.set(worktree.folder, network);
      return network;
    },
    note(host, outcome) {
      const hosts = traffic.get(task) ?? new Map();
      if (hosts.size < HOSTS_NOTED) traffic.set(task, hosts.set(host, outcome));
    },
  };
}

/** Lets a worktree's network start while its files are put in place. */
export async function warmUp(workspace: Workspace, settings: LineSettings): Promise<void> {
  if (settings.sandbox && hasOwnNetwork(settings)) confinementIn(workspace, "").network(await requireSandbox());
}

/** A small number that no other worktree of the project has, for a database or a port of its own. */
export function slotOf({ host, folder }: Workspace): string {
  const slots = join(host.project.stateFolder, "slots");
  mkdirSync(slots, { recursive: true });
  for (let slot = 1;; slot++) {
    const path = join(slots, String(slot));
    if (!lstatSync(path, { throwIfNoEntry: false })) ifPossible(() => symlinkSync(basename(folder), path));
    if (readlinkSync(path) === basename(folder)) return String(slot);
  }
}
