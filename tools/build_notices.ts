// Writes dist/THIRD-PARTY-NOTICES.txt: the licence of each library that the bundles may hold.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const ENTRIES = ["tools/cli/main.ts", "mod.ts", "tools/board/page/main.tsx"];
const NOTICE_FILE = /^(licen[cs]e|copying|notice)\b/i;

interface NpmLibrary {
  name: string;
  version: string;
  dependencies: string[];
  localPath: string;
}

/** Those that an entry imports, and all that they depend on. */
function librariesOf(entry: string): NpmLibrary[] {
  const { modules, npmPackages }: { modules: { npmPackage?: string }[]; npmPackages: Record<string, NpmLibrary> } = JSON
    .parse(execFileSync(process.execPath, ["info", "--json", entry], { encoding: "utf8", maxBuffer: 2 ** 28 }));
  const ids = new Set(modules.flatMap(({ npmPackage }) => npmPackage ?? []));
  for (const id of ids) npmPackages[id]?.dependencies.forEach((dependency) => ids.add(dependency));
  return [...ids].flatMap((id) => npmPackages[id] ?? []).filter(({ name }) => !name.startsWith("@types/"));
}

function noticeOf({ name, version, localPath }: NpmLibrary): string {
  const files = readdirSync(localPath).filter((file) => NOTICE_FILE.test(file)).sort();
  if (files.length === 0) throw new Error(`${name} ${version} comes with no licence, so it can't be bundled`);
  const texts = files.map((file) => readFileSync(join(localPath, file), "utf8").trim());
  return [`===== ${name} ${version} =====`, ...texts].join("\n\n");
}

const notices = [...new Set(ENTRIES.flatMap(librariesOf).map(noticeOf))].sort();
writeFileSync(
  "dist/THIRD-PARTY-NOTICES.txt",
  `${["autobuild bundles these libraries, each under its own licence.", ...notices].join("\n\n")}\n`,
);
