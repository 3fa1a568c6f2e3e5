// The build writes what this gives to dist/board.cjs, which the bundles load in its place. From source it runs as it is.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const read = (name: string): string => readFileSync(here(`page/${name}`), "utf8");

/** The page's files, by the names that they are served under. */
export async function pageFiles(): Promise<Record<string, string>> {
  const { stdout: script } = await promisify(execFile)(
    process.execPath,
    ["bundle", "--quiet", "--minify", "--platform=browser", here("page/main.tsx")],
    { cwd: here("../.."), maxBuffer: 2 ** 28 },
  );
  return {
    "index.html": read("index.html"),
    "icon.svg": read("icon.svg"),
    "app.js": script,
    "style.css": readdirSync(here("page/styles")).sort().map((name) => read(`styles/${name}`)).join(""),
  };
}
