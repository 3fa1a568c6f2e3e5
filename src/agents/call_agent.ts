import { mkdirSync, rmSync } from "node:fs";
import type { LineSettings } from "../settings/line_settings.ts";
import { oneLine } from "../text/plain.ts";
import { describeExit, execute, type Site } from "../workspace/execute.ts";
import { forgetConversations } from "../workspace/sandbox/agent_folders.ts";
import type { Agent, AgentRequest, AgentResult } from "./agent.ts";

const ACTIVITY_EVERY_MS = 200;

/** A subtask with no tag isn't known to be simple. */
export function modelFor({ model }: LineSettings, complexity: "simple" | "complejo" = "complejo"): string | undefined {
  return typeof model === "object" ? model[complexity] : model;
}

/** Runs one agent process to its end. `how` completes "the agent …" when the process itself failed. */
export async function callAgent(
  agent: Agent,
  request: AgentRequest,
  site: Site & { onActivity?(text: string): void },
): Promise<AgentResult & { how: string }> {
  const { host: { secrets, env }, workspace, settings } = site;
  rmSync(workspace.temp, { recursive: true, force: true });
  mkdirSync(workspace.temp);
  // A review comes between two turns of the builder's conversation.
  if (!request.session && request.phase !== "review") forgetConversations(workspace);
  const process = agent.start(request, { cwd: workspace.cwd, temp: workspace.temp, env, isConfined: settings.sandbox });

  const ender = new AbortController();
  const stop = (): void => ender.abort();
  if (site.signal?.aborted) stop();
  site.signal?.addEventListener("abort", stop);
  let latest: string | undefined;
  let pause: NodeJS.Timeout | undefined;
  const showLatest = (): void => {
    if (latest) site.onActivity?.(oneLine(secrets.mask(latest), 200));
    pause = latest ? setTimeout(showLatest, ACTIVITY_EVERY_MS) : undefined;
    latest = undefined;
  };

  try {
    const { exit, tail } = await execute({ ...site, signal: ender.signal }, process.argv, {
      heading: `${request.phase}, attempt ${site.env.OPS_ATTEMPT ?? 1}`,
      agent: { folders: agent.folders?.(env) ?? [], onlyReads: request.phase !== "build" },
      input: request.prompt,
      env: { OPS_PHASE: request.phase, ...process.env },
      onLines(lines, stream) {
        latest = process.read(lines, stream, stop) || latest;
        if (!pause) showLatest();
      },
    });
    const result = process.result(exit, tail);
    const isOwnReport = exit.kind === "aborted" || (exit.kind === "exited" && exit.code === 0);
    const how = isOwnReport ? "failed" : describeExit(exit, settings);
    return {
      ...result,
      status: site.signal?.aborted ? "aborted" : result.status,
      text: secrets.mask(result.text),
      how,
    };
  } finally {
    clearTimeout(pause);
    site.signal?.removeEventListener("abort", stop);
  }
}
