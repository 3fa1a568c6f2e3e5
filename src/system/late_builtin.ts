import { createRequire } from "node:module";

/** Loads a built-in module that is seldom needed, so that every other start is spared it. */
export function lateBuiltin<Module>(name: string): Module {
  return createRequire(process.execPath)(name);
}
