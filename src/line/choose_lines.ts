import { lineOfBranch } from "../history/line_refs.ts";
import { isLineName, LINE_NAME_FIX, MAIN_LINE } from "../plan/line.ts";
import { readMilestone, refuseFaults } from "../plan/read_plan.ts";
import { currentBranch, type Project, refuseNoProject } from "../project/project.ts";
import type { Location } from "../store/locate.ts";
import { OpsError, UsageError } from "../text/errors.ts";
import { lineHalts } from "./decide.ts";
import { readSituation } from "./situation.ts";

/** The lines that a run is to work. A name that the project doesn't know is refused, never "all done". */
export async function chooseLines(
  project: Project,
  options: { line?: string; all?: boolean; milestone?: string; watch?: boolean },
): Promise<string[]> {
  if (options.all && (options.line !== undefined || options.milestone !== undefined)) {
    throw new UsageError("--all takes every line, so it can't go with a line or --milestone");
  }
  const { files } = await project.store.read();
  refuseNoProject(project, files);
  const situation = readSituation(files, project.settings);
  const { plan } = situation;
  const milestone = options.milestone === undefined ? undefined : readMilestone(files, options.milestone);
  if (options.milestone !== undefined && !milestone) {
    throw new OpsError(`there is no milestone ${options.milestone}`, { "to list them": "ops milestone" });
  }
  const line = await chooseLine(project, options.line ?? milestone?.line);
  const planned = situation.lines.filter((name) =>
    situation.headsOf(name).length > 0 || plan.brokenHeads.some((broken) => broken.line === name)
  );
  if (options.all && planned.length > 0) return planned;
  if (planned.includes(line) || (situation.lines.includes(line) && options.watch)) return [line];
  if ((planned.length === 0 || situation.lines.includes(line)) && lineHalts(situation, line).length > 0) return [line];

  refuseFaults(files, plan.brokenHeads.filter((broken) => !broken.line).flatMap(({ faults }) => faults));
  if (planned.length > 0) {
    throw new OpsError(`no milestone is on the line \`${line}\``, {
      "known lines": situation.lines.join(", "),
      "to go on": `ops autobuild ${planned[0]}${planned.length > 1 ? ", or ops autobuild --all" : ""}`,
    });
  }
  throw new OpsError("there is no milestone to build", {
    skipped: plan.skipped.map((file) => `${files.shown(file)} has no \`name\` or \`status\` in a front matter`).join(
      "\n",
    ),
    "to start one": 'ops milestone init "First milestone"',
    "to bring a plan in": "ops import --help",
  });
}

/** A command's line: the one given, else `x` on the branch `line/x`, else main. */
export async function chooseLine(project: Location, given: string | undefined): Promise<string> {
  if (given === undefined) {
    const line = lineOfBranch(await currentBranch(project));
    return line && isLineName(line) ? line : MAIN_LINE;
  }
  if (given === "" || isLineName(given)) return given || MAIN_LINE;
  throw new OpsError(`${JSON.stringify(given)} isn't a line name`, { fix: LINE_NAME_FIX });
}
