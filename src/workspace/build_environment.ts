import { realpathSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import type { Environment } from "../system/child.ts";
import { detachedEnvironment } from "../system/environment.ts";

/** What an active virtualenv, `npm run` or the shell says about the folder that ops was started in. */
const ABOUT_THE_CHECKOUT =
  /^(VIRTUAL_ENV(_PROMPT)?|POETRY_ACTIVE|PIPENV_ACTIVE|INIT_CWD|OLDPWD|npm_(package|lifecycle)_.*|npm_config_local_prefix)$/;
const SEARCH_PATHS = ["PATH", "PYTHONPATH", "NODE_PATH", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR"];

/** The environment of agents and checks. With an editable install, a path into the checkout would test the wrong tree. */
export function buildEnvironment(checkouts: readonly string[]): Environment {
  const inherited = detachedEnvironment();
  const env = Object.fromEntries(Object.entries(inherited).filter(([name]) => !ABOUT_THE_CHECKOUT.test(name)));
  const barred = [...checkouts, ...inherited.VIRTUAL_ENV ? [join(inherited.VIRTUAL_ENV, "bin")] : []].flatMap(
    spellings,
  );
  const isBarred = (entry: string): boolean =>
    isAbsolute(entry) && spellings(entry).some((path) => barred.some((folder) => `${path}/`.startsWith(`${folder}/`)));
  for (const name of SEARCH_PATHS) {
    const kept = env[name]?.split(delimiter).filter((entry) => !isBarred(entry)).join(delimiter);
    if (kept) env[name] = kept;
    else delete env[name];
  }
  // Python trusts its bytecode for a file of the same size and second, which two checkouts in a row can give.
  return { PYTHONDONTWRITEBYTECODE: "1", ...env };
}

function spellings(path: string): string[] {
  try {
    return [resolve(path), realpathSync.native(path)];
  } catch {
    return [resolve(path)];
  }
}
