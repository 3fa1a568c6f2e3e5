import type { LineSettings } from "../../src/settings/line_settings.ts";
import type { Release } from "../../src/system/lock.ts";
import { warmUp } from "../../src/workspace/confinement.ts";
import type { Host } from "../../src/workspace/host.ts";
import { lockWorkspace, type Workspace } from "../../src/workspace/workspace.ts";

/** The builders' worktrees. Each is locked against other processes from its first use until the run ends. */
export class Worktrees {
  readonly #host: Host;
  readonly #idle: Workspace[] = [];
  readonly #releases: Release[] = [];

  constructor(host: Host) {
    this.#host = host;
  }

  async take(): Promise<Workspace> {
    const idle = this.#idle.pop();
    if (idle) return idle;
    const { workspace, release } = await lockWorkspace(this.#host, (number) => `build-${number}`);
    this.#releases.push(release);
    return workspace;
  }

  giveBack(workspace: Workspace): void {
    this.#idle.push(workspace);
  }

  /** Lets the next one's network start ahead of its first command. */
  async warmUp(settings: LineSettings): Promise<void> {
    const workspace = await this.take();
    this.giveBack(workspace);
    await warmUp(workspace, settings);
  }

  close(): void {
    for (const release of this.#releases.splice(0)) release();
  }
}
