import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { projectPrefix } from "../../src/git/repository.ts";
import type { Project } from "../../src/project/project.ts";
import { AGENT_NAMES, type AgentName } from "../../src/settings/schema.ts";
import { homeFolder } from "../../src/system/environment.ts";
import { inFolder, readIfExists, resolvedPath } from "../../src/system/files.ts";
import { findProgram } from "../../src/system/find_program.ts";
import { errorMessage } from "../../src/text/errors.ts";
import { shellWord } from "../../src/text/plain.ts";
import { skillFiles } from "../skills/skills.ts";
import { HOOKS, withHooks } from "./hook_settings.ts";
import { MCP_SETTINGS } from "./mcp_settings.ts";
import { isUnedited, stamped } from "./stamp.ts";

/**
 * Installs the skills, and if asked the hooks and the MCP server, for each agent on PATH, and gives the files that it wrote.
 * What it had to leave alone is a warning.
 */
export function equipAgents(
  project: Pick<Project, "root" | "repository" | "warn">,
  options: { hooks?: boolean; mcp?: boolean; inHome: boolean; hasLauncher?: boolean },
): string[] {
  const { inHome } = options;
  const agents = AGENT_NAMES.filter((name) => findProgram(name));
  const written: string[] = [];

  function update(path: string, change: (old: string | undefined) => string | undefined, refusal: string): void {
    const file = join(inHome ? homeFolder() : project.root, path);
    const shown = inHome ? file : path;
    try {
      const old = readIfExists(file);
      const text = change(old);
      if (text === undefined) return void project.warn(`${shown} is left as it is: ${refusal}`);
      if (text.replaceAll("\r\n", "\n") === old?.replaceAll("\r\n", "\n")) return;
      inFolder(file, () => writeFileSync(file, text));
      if (!written.includes(shown)) written.push(shown);
    } catch (error) {
      project.warn(`cannot write ${shown}: ${errorMessage(error)}`);
    }
  }

  for (const [path, text] of new Map(agents.flatMap((agent) => skillFiles(agent, { inHome })))) {
    const refreshed = (old?: string) => old === undefined || isUnedited(old) ? stamped(text) : undefined;
    update(path, refreshed, "it was edited, or isn't from ops; delete it to get a fresh one");
  }
  if (options.mcp && (inHome || agents.length === 0)) {
    const why = inHome ? "central mode writes nothing into the project" : "no agent is on PATH";
    project.warn(`\`ops mcp\` wasn't registered: ${why}; give your agent that command as an MCP server`);
  } else if (options.mcp) {
    for (const { file, add } of agents.map((agent) => MCP_SETTINGS[agent])) {
      update(file, (old = "") => add(old), "it can't be read");
    }
  }
  if (!options.hooks) return written;
  if (agents.length === 0) project.warn("no hooks were installed: no agent is on PATH");
  for (const agent of agents) {
    const hooks = HOOKS[agent];
    if (!hooks) project.warn(`${agent} gets no hooks: it has only plugins`);
    else {
      const command = !options.hasLauncher ? "ops hook" : hookCommand(project, agent);
      update(hooks.file, (old = "") => withHooks(old, hooks.events, command), "its JSON or its `hooks` can't be read");
    }
  }
  return written;
}

/** These settings are committed, so they name no path of this machine. */
function hookCommand(project: Pick<Project, "root" | "repository">, agent: AgentName): string {
  const variable = HOOKS[agent]?.rootVariable;
  const runtime = hasOnlyDeno() ? "deno run -A --no-config" : "node";
  // Gemini puts in the variable's value itself, already quoted.
  if (variable) return `${runtime} ${agent === "gemini" ? `$${variable}` : `"$${variable}"`}/tools/ops.js hook`;
  return `${runtime} "$(git rev-parse --show-toplevel)"/${shellWord(`${projectPrefix(project)}tools/ops.js`)} hook`;
}

/** Where there is no Node, Deno lends its own children a `node` that is a link to itself. */
function hasOnlyDeno(): boolean {
  const node = findProgram("node") ?? process.execPath;
  return Boolean(process.versions.deno) && resolvedPath(node) === resolvedPath(process.execPath);
}
