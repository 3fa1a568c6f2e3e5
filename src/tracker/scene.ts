import { identityOf } from "../handle.ts";
import type { Project } from "../project.ts";
import type { Files } from "../store/files.ts";
import type { Scene } from "./traces.ts";
import { fingerprintOf, readWorkingCopy } from "./working_copy.ts";

export async function readScene(project: Project, files: Files): Promise<Scene> {
  const [copy, identity] = await Promise.all([readWorkingCopy(project), identityOf(project.git)]);
  return { project, files, copy, identity, fingerprint: await fingerprintOf(copy) };
}
