import { BLOCKED } from "../../src/gates/gate.ts";
import { oneLine } from "../../src/text/plain.ts";
import type { Job } from "./job.ts";

const EXHAUSTED = /^Not landed in (\d+) attempt/;
const [TEXT_LIMIT, LINES_KEPT] = [400, 40];

/** What a subtask's human actions asked and were told, round by round. They are shared, so other machines' count. */
export function exchangesIn(actions: readonly string[]): { question: string; answer: string }[] {
  return actions.flatMap((body) => body.split(/^# Again on .*/m)).map((round) => {
    const [asked = "", ...told] = round.split(/^## Answer.*|^Resolved by .*/m);
    const question = asked.replace(/^#.*|^- (The work is kept|The full output|To go on|The next attempt) ?.*/gm, "");
    // The output under "Not landed" is in the log.
    return {
      question: unquoted(question.includes("\nNot landed in") ? question.replace(/^>.*/gm, "") : question),
      answer: unquoted(told.join(" ")),
    };
  });
}

/** How many attempts a subtask has had, with the one in hand, and all that came before that one. */
export function historyOf({ record, answers }: Job): { attempts: number; history: string[] } {
  const [{ failures = [], failedAttempts }, exchanges] = [record.current, exchangesIn(answers)];
  const history: string[] = [];
  let attempts = 0;
  for (const [round, exchange] of [...exchanges, undefined].entries()) {
    const failed = failures.filter(({ answers }) => Math.min(answers, exchanges.length) === round);
    history.push(...failed.map(({ why }, index) => `attempt ${attempts + index + 1} failed: ${why}`));
    const told = exchange ? Number(EXHAUSTED.exec(exchange.question)?.[1] ?? 0) : failedAttempts;
    attempts += Math.max(failed.length, told) + Number(exchange?.question.startsWith(BLOCKED) ?? false);
    if (exchange) history.push(`question: ${exchange.question}`, `answer: ${exchange.answer || "go on"}`);
  }
  const earlier = history.length > LINES_KEPT ? [`(${history.length - LINES_KEPT} earlier lines)`] : [];
  return {
    attempts: attempts + 1,
    history: [...earlier, ...history.slice(-LINES_KEPT).map((text) => oneLine(text, TEXT_LIMIT))],
  };
}

function unquoted(text: string): string {
  return oneLine(text.replace(/^> ?/gm, ""));
}
