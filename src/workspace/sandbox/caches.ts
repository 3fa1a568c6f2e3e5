import { existsSync, lstatSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../../system/child.ts";
import { homeFolder } from "../../system/environment.ts";
import { isWithin } from "../../system/files.ts";
import { errorCode } from "../../text/errors.ts";
import { inHome } from "./access.ts";

/** The variable that moves each cache, and where the person's own usually is. */
const CACHES: Record<string, string> = {
  XDG_CACHE_HOME: ".cache",
  npm_config_cache: ".npm",
  PNPM_HOME: ".local/share/pnpm",
  YARN_CACHE_FOLDER: ".cache/yarn",
  YARN_GLOBAL_FOLDER: ".yarn/berry",
  COREPACK_HOME: ".cache/node/corepack",
  BUN_INSTALL_CACHE_DIR: ".bun/install/cache",
  DENO_DIR: ".cache/deno",
  PIP_CACHE_DIR: ".cache/pip",
  UV_CACHE_DIR: ".cache/uv",
  POETRY_CACHE_DIR: ".cache/pypoetry",
  CARGO_HOME: ".cargo",
  GOCACHE: ".cache/go-build",
  GOMODCACHE: "go/pkg/mod",
  GRADLE_USER_HOME: ".gradle",
  NUGET_PACKAGES: ".nuget/packages",
};

/** Settings and large downloads that are read from the person's cache all the same. */
const LINKED: Record<string, string[]> = {
  XDG_CACHE_HOME: ["ms-playwright", "puppeteer", "Cypress", "huggingface"],
  CARGO_HOME: ["config.toml", "config", "credentials.toml", "bin"],
  GRADLE_USER_HOME: ["gradle.properties", "init.d"],
};

/**
 * Points package managers at caches under `folder`. The person's own hold programs (`npx`'s, Go's, a virtualenv's) that
 * they run unconfined, so one is used only when `writable` names it.
 */
export function cacheEnvironment(folder: string, env: Environment, writable: readonly string[]): Environment {
  const moved: Environment = {};
  for (const [variable, usual] of Object.entries(CACHES)) {
    const own = env[variable] || inHome(usual, env);
    if (writable.some((path) => isWithin(own, path))) continue;
    const cache = moved[variable] = join(folder, variable.toLowerCase());
    for (const name of LINKED[variable] ?? []) {
      if (existsSync(join(own, name))) link(join(own, name), join(cache, name));
    }
  }
  if (moved.npm_config_cache && env.NPM_CONFIG_CACHE) moved.NPM_CONFIG_CACHE = moved.npm_config_cache;
  return moved;
}

/** What those links lead to, but for settings and tokens. */
export function linkedDownloads(env: Environment): string[] {
  const cache = inHome(".cache", env);
  const downloads = (LINKED.XDG_CACHE_HOME ?? []).map((name) =>
    join(cache, name === "huggingface" ? `${name}/hub` : name)
  );
  return [...downloads, join(env.GRADLE_USER_HOME || join(homeFolder(), ".gradle"), "init.d")];
}

function link(target: string, path: string): void {
  // Confined code may have left a link here, to have ops write elsewhere.
  if (lstatSync(dirname(path), { throwIfNoEntry: false })?.isDirectory() === false) return;
  mkdirSync(dirname(path), { recursive: true });
  try {
    symlinkSync(target, path);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
}
