import { mkdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { awakeNow } from "../system/clock.ts";
import { removeTree } from "../system/files.ts";
import { sleep } from "../system/sleep.ts";
import { type Failure, failure } from "../text/failure.ts";
import { codeSpan, oneLine } from "../text/plain.ts";
import { describeExit, execute, type WorkspaceContext } from "./execute.ts";
import { listeningPorts } from "./network/gateway.ts";
import type { Workspace } from "./workspace.ts";

const STARTED = "ops: the service is in the background";
const PATIENCE_MS = 60_000;
/** Where nothing tells which ports are listened on. */
const BLIND_WAIT_MS = 3000;
/** PostgreSQL listens a moment before it answers. */
const SETTLING_MS = 100;

const neverListens = new Set<string>();

/** Starts `services` in turn. One has started when it listens on a new port, or its command has returned. */
export async function startServices(context: WorkspaceContext): Promise<Failure | undefined> {
  const { workspace, settings } = context;
  if (settings.services.length === 0) return undefined;
  const [ender, running] = [new AbortController(), [] as Promise<unknown>[]];
  workspace.host.services.set(workspace.folder, async () => {
    ender.abort();
    await Promise.allSettled(running);
  });
  for (const [index, command] of settings.services.entries()) {
    // In the sandbox /tmp is fresh. Without one, this is.
    const temp = join(workspace.folder, `service-${index}`);
    removeTree(temp);
    mkdirSync(temp);
    let [isUp, hasEnded, listensAnew] = [false, false, (): boolean => false];
    const script = `sh -c "$1" && echo && echo '${STARTED}' && while sleep 3600; do :; done`;
    const call = execute({ ...context, signal: ender.signal }, ["sh", "-c", script, "sh", command], {
      heading: `service: ${command}`,
      env: { TMPDIR: temp },
      onLines: (lines) => void (isUp ||= lines.includes(STARTED)),
      onServiceStart(pid) {
        const before = listeningPorts(pid);
        listensAnew = () => listeningPorts(pid).some((port) => !before.includes(port));
      },
    }).finally(() => hasEnded = true);
    running.push(call.catch(() => {}));
    const canTell = process.platform === "linux" && !neverListens.has(command);
    const deadline = awakeNow() + (canTell ? PATIENCE_MS : BLIND_WAIT_MS);
    while (!isUp && !hasEnded && !listensAnew() && awakeNow() < deadline) {
      await sleep(10, context.signal);
      context.signal?.throwIfAborted();
    }
    if (canTell && awakeNow() >= deadline) {
      neverListens.add(command);
      workspace.host.project.warn(
        `the service ${codeSpan(oneLine(command, 200))} listens on no port; end it with \`&\`, and it isn't waited for`,
      );
    }
    if (!isUp && !hasEnded) await sleep(SETTLING_MS);
    if (!hasEnded) continue;
    const { exit, tail, refusals = "" } = await call;
    return failure(
      `${codeSpan(oneLine(command, 200))}, a service, ${describeExit(exit, settings)}`,
      `${tail}\n\n${refusals}`.trim(),
    );
  }
  return undefined;
}

export async function stopServices({ host: { services }, folder }: Workspace): Promise<void> {
  const stop = services.get(folder);
  services.delete(folder);
  await stop?.();
}
