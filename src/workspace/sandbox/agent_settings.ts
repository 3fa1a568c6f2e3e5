import { existsSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import * as z from "zod/mini";
import type { Environment } from "../../system/child.ts";
import { homeFolder } from "../../system/environment.ts";
import { ifPossible, isWithin, readIfExists, resolvedPath } from "../../system/files.ts";
import { installationOf } from "./toolchains.ts";

/** Where a CLI is called. `root` is the project's, in the person's checkout. */
export interface CliUse {
  env: Environment;
  root: string;
  model?: string;
}

/** One of a CLI's files of settings, which may hold anything. */
export type AgentSettings = Record<string, unknown>;

const words = z.catch(z.array(z.string()), []);
const serverSchema = z.object({ command: z.union([z.string(), z.array(z.string())]), args: words, env_vars: words });
const SCRIPT = /\.([cm]?[jt]s|py|rb|sh|jar)$/;
const MANIFESTS = ["package.json", "pyproject.toml", "pyvenv.cfg", "deno.json"];

/** Empty for a file that is missing or broken: the CLI is the one to complain. */
export function readAgentSettings(path: string): AgentSettings {
  return tableOf(ifPossible(() => (path.endsWith(".toml") ? parseToml : parseJsonc)(readIfExists(path) ?? "")));
}

export function tableOf(value: unknown): AgentSettings {
  return typeof value === "object" && value !== null ? value as AgentSettings : {};
}

/** The MCP servers that a CLI starts itself, in the spelling of any of them. */
export function localServers(settings: AgentSettings): { name: string; argv: string[]; variables: string[] }[] {
  return Object.entries(tableOf(settings.mcpServers ?? settings.mcp_servers ?? settings.mcp)).flatMap(
    ([name, value]) => {
      const server = serverSchema.safeParse(value).data;
      return server ? [{ name, argv: [server.command, server.args].flat(), variables: server.env_vars }] : [];
    },
  );
}

/** The program and the script that a server's command names, each with its package. Never the data that it is given. */
export function serverFiles(argv: readonly string[]): string[] {
  return argv.flatMap((word, index) => {
    const path = word.replace(/^(~|\$HOME|\$\{HOME\}|\{env:HOME\})(?=\/)/, homeFolder());
    if (!isAbsolute(path) || !existsSync(path)) return [];
    if (/^--(directory|project)$/.test(argv[index - 1] ?? "")) return packageOf(resolvedPath(path));
    const isRun = (index === 0 || SCRIPT.test(path)) && statSync(path).isFile();
    return isRun ? [path, ...installationOf(path), ...packageOf(resolvedPath(dirname(path)))] : [];
  });
}

function packageOf(folder: string): string[] {
  if (isWithin(resolvedPath(homeFolder()), folder)) return [];
  return MANIFESTS.some((name) => existsSync(join(folder, name))) ? [folder] : packageOf(dirname(folder));
}
