import { likelyMeant } from "../../../src/text/nearest.ts";

/** A guess gets pasted, so only these are ever offered. A command that isn't named here is taken to change something. */
const ONLY_READ = [
  ...["status", "context", "check", "review", "report", "logs", "board", "doctor", "completions", "help"],
  ...["milestone", "milestone list", "milestone show", "milestone claims", "milestone stale"],
  ...["team", "team check", "team index"],
];

/** The command that a mistyped one is close to, unless that would change something. */
export function harmlessGuess([first = "", second]: readonly string[], names: readonly string[]): string | undefined {
  const guess = likelyMeant(first, ["help", ...names.filter((name) => !name.includes(" "))]);
  const whole = names.includes(`${guess} ${second}`) ? `${guess} ${second}` : guess;
  return ONLY_READ.find((name) => name === whole);
}
