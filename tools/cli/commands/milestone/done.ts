import { projectOf } from "../../../../src/project/project.ts";
import { formatDetails } from "../../../../src/text/errors.ts";
import { approveSubtask } from "../../../../src/tracker/done.ts";
import { type QaList, type QaVerdict, readVerdict } from "../../../../src/tracker/qa.ts";
import { printText, STDERR } from "../../screen/output.ts";
import { ask } from "../../screen/terminal.ts";
import { type Command, defineCommand } from "../../usage/command.ts";
import { shownProgress } from "./work_flags.ts";

const PASSED = /^(y|yes|s|s[ií]|ok|pass(ed)?)(?!\p{L})/iu;
const FAILED = /^(n|no|fail(ed|s)?)(?!\p{L})/iu;

export const command: Command = defineCommand({
  args: "<name> <X.Y>",
  details:
    "It runs the checks on a tree that has the subtask, shows the QA that its roles call for, and then needs a\n" +
    'person\'s words: "approve 1.2" or "confirmed", in English or Spanish. "ok" isn\'t enough.',
  example: 'ops milestone done orders 1.2 --qa "backend: exported 3 real invoices" --approve "approve 1.2"',
  flags: {
    approve: { value: "words", help: "the person's approval, where there is no terminal to ask at" },
    qa: { value: "text", multiple: true, help: "what passed QA; it may start with backend:, frontend: or design:" },
    "qa-failed": { value: "text", multiple: true, help: "what failed QA; it is recorded, and the subtask stays [~]" },
  },
  async run(input) {
    const { args: [name = "", id = ""], flags } = input;
    const given = [
      ...flags.qa?.map((said) => readVerdict(said, true)) ?? [],
      ...flags["qa-failed"]?.map((said) => readVerdict(said, false)) ?? [],
    ];
    const project = await projectOf(input.caller);
    const approved = await approveSubtask(project, name, {
      ...shownProgress(input),
      id,
      askQa: async (lists) => [...given, ...await showQa(lists, given.length === 0 && flags.approve === undefined)],
      words: flags.approve ?? (() => ask(`To approve it, type "approve ${id}": `)),
    });
    const { hito, outcome, status, qa } = approved;
    if (outcome === "already-approved") project.warn(`${hito}/${id} was already [x]; nothing was changed`);
    const hasFailed = outcome === "qa-failed";
    const text = `${hito}/${id} ${hasFailed ? "stays [~]: its QA failed" : "is [x]"}` + formatDetails({
      QA: qa.join("\n"),
      milestone: status,
      next: hasFailed ? `fix it, then: ops milestone done ${hito} ${id}` : undefined,
    });
    return { json: approved, text, exitCode: hasFailed ? 1 : 0 };
  },
});

async function showQa(lists: readonly QaList[], asks: boolean): Promise<QaVerdict[]> {
  const verdicts: QaVerdict[] = [];
  for (const { area, items } of lists) {
    printText(STDERR, [`QA ${area}:`, ...items].join("\n  - "));
    const words = asks ? await askVerdict() : undefined;
    if (words) verdicts.push({ area, passed: PASSED.test(words), words });
  }
  return verdicts;
}

/** An answer such as "works well" is neither, and would stay on record as a failure. */
async function askVerdict(): Promise<string | undefined> {
  let answer = await ask("Did it pass? (y or n, then what you saw; Enter skips) ");
  while (answer && !PASSED.test(answer) && !FAILED.test(answer)) answer = await ask("Start the answer with y or n: ");
  return answer;
}
