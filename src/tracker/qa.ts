import { details } from "../plan/details.ts";
import type { Entry } from "../plan/entries.ts";
import type { Subtask } from "../plan/milestone.ts";
import { shellWord } from "../text/plain.ts";

/** A kind of QA that a subtask's roles may call for. */
export type QaArea = "backend" | "frontend" | "design";

/** What a person should try before they approve. */
export interface QaList {
  /** Chosen by the subtask's roles. */
  area: QaArea;
  /** What to look at, a phrase each. */
  items: string[];
}

/** What a person says of one area, or with no `area` of them all. */
export interface QaVerdict {
  /** Absent for every area that has no verdict of its own. */
  area?: QaArea;
  /** One that is false keeps the subtask `[~]`. */
  passed: boolean;
  /** What the person tried or saw, for its entry. */
  words: string;
}

const AREAS: (QaList & { roles: RegExp })[] = [
  {
    area: "backend",
    roles: /back|devops|\bapi\b|data|engineer|^tech$|arquitect|architect|sitebuild/i,
    items: ["it works with real input", "bad input and missing permissions are refused", "the logs show no new error"],
  },
  {
    area: "frontend",
    roles: /front|\bui\b|\bios\b|android|mobile|sitebuild/i,
    items: ["the flow works in the running app", "empty, loading and error states", "small screens and the keyboard"],
  },
  {
    area: "design",
    roles: /\bux\b|design|diseño|creative|art director/i,
    items: ["it matches the design", "spacing, type and colour follow the system", "contrast and focus are visible"],
  },
];

/** The QA that a subtask's roles call for. */
export function qaFor(subtask: Subtask): QaList[] {
  const { roles } = details(subtask);
  const called = AREAS.filter((area) => roles.some((role) => area.roles.test(role)));
  return called.map(({ area, items }) => ({ area, items }));
}

/** Reads `frontend: the menu overlaps`, or words about no one area. */
export function readVerdict(said: string, passed: boolean): QaVerdict {
  const [, name, words = said] = /^(backend|frontend|design|diseño)\s*[:=]\s*(.*)/is.exec(said.trim()) ?? [];
  const area = name?.toLowerCase().replace("diseño", "design") as QaArea | undefined;
  return { area, passed: passed && !/^(fail(s|ed)?|falla|falló|no|n)\s*($|[:,.—-])/i.test(words.trim()), words };
}

/** An entry's QA lines. An area that the person said nothing of gets no tick. */
export function qaBullets(lists: readonly QaList[], verdicts: readonly QaVerdict[]): string[] {
  const label = (area: QaArea | undefined): string => `QA${area ? ` ${area.replace("design", "diseño")}` : ""}`;
  const silent = lists.map(({ area }) => area).filter((area) => !verdicts.some((verdict) => verdict.area === area));
  const said = verdicts.flatMap(({ area, passed, words }) =>
    (area || silent.length === 0 ? [area] : silent).map((one) => `${passed ? "✅" : "❌"} ${label(one)}: ${words}`)
  );
  return verdicts.some(({ area }) => !area) ? said : [...said, ...silent.map((area) => `${label(area)}: not reported`)];
}

/** The labels of the QA that failed for a subtask and hasn't passed since. `newer` are bullets that aren't written yet. */
export function failedQa(entries: readonly Entry[], newer: readonly string[] = []): string[] {
  const failed = new Set<string>();
  for (const bullets of [...entries.toReversed().map(({ bullets }) => bullets), newer]) {
    const marked = (mark: string): string[] =>
      bullets.flatMap((bullet) => new RegExp(`^${mark} (QA[^:]*):`).exec(bullet)?.[1] ?? []);
    // A failure that names no area is made good by any pass.
    for (const label of marked("✅")) for (const passed of [label, "QA"]) failed.delete(passed);
    for (const label of marked("❌")) failed.add(label);
  }
  return [...failed];
}

/** The command that says that it passes now. */
export function qaPassCommand({ hito, id }: Subtask, labels: readonly string[]): string {
  const flags = labels.map((label) =>
    `--qa "${label.replace(/^QA ?(.*)/, (_, area) => area && `${area}: `)}what you tried"`
  );
  return `ops milestone done ${shellWord(hito)} ${id} ${flags.join(" ")}`;
}
