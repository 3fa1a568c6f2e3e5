import { join } from "node:path";
import { readIfExists } from "../system/files.ts";
import type { Repository } from "./repository.ts";

export const USUAL_REMOTE = "origin";

/** Each remote's address, by its name. Reading git's file starts no process. */
export function remotesOf(repository: Repository | undefined): Map<string, string> {
  return settingOfEach(configOf(repository), "remote", "url");
}

/** The remote that the base follows, else `origin`, else the only one. Failing those, it is the usual name. */
export function remoteName(repository: Repository | undefined, base?: string): string {
  const config = configOf(repository);
  const [remotes, followed] = [settingOfEach(config, "remote", "url"), settingOfEach(config, "branch", "remote")];
  const ofBase = (base ? [base] : ["main", "master"]).map((name) => followed.get(name) ?? "");
  const only = remotes.size === 1 ? [...remotes.keys()] : [];
  return [...ofBase, ...only].find((name) => remotes.has(name)) ?? USUAL_REMOTE;
}

function configOf(repository: Repository | undefined): string {
  return (repository && readIfExists(join(repository.commonFolder, "config"))) ?? "";
}

function settingOfEach(config: string, section: string, key: string): Map<string, string> {
  const pattern = new RegExp(`^\\[${section} "(.+)"\\][^[]*?^\\s*${key}\\s*=\\s*"?(.+?)"?\\s*$`, "gm");
  return new Map(Array.from(config.matchAll(pattern), ([, name = "", value = ""]) => [name, value]));
}
