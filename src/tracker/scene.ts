import { createHash } from "node:crypto";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { identityOf } from "../git/identity.ts";
import type { Files } from "../plan/files.ts";
import type { Project } from "../project/project.ts";
import type { EvidenceSources } from "./traces.ts";
import { readWorkingCopy, type WorkingCopy } from "./working_copy.ts";

export async function readSources(project: Project, files: Files): Promise<EvidenceSources> {
  const [copy, identity] = await Promise.all([readWorkingCopy(project), identityOf(project.git)]);
  return { project, files, copy, identity, fingerprint: fingerprintOf(copy) };
}

/** Names the uncommitted changes as they are now, so that the same ones can't vouch for two subtasks. */
function fingerprintOf({ folder, changed }: WorkingCopy): string | undefined {
  if (changed.length === 0) return undefined;
  const hash = createHash("sha256");
  for (const path of changed) {
    const stats = lstatSync(join(folder, path), { throwIfNoEntry: false });
    hash.update(`${path}\0${stats?.size}\0${stats?.mtimeMs}\0`);
  }
  return `w${hash.digest("hex").slice(0, 11)}`;
}
