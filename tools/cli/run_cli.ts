import { callerOf } from "../../src/project/caller.ts";
import { notificationsSent } from "../../src/project/notify_queue.ts";
import { lateBuiltin } from "../../src/system/late_builtin.ts";
import { VERSION } from "../../src/system/version.ts";
import { errorCode, errorMessage, InterruptedError, OpsError, restated, UsageError } from "../../src/text/errors.ts";
import { printJson, printText, STDERR, STDOUT } from "./screen/output.ts";
import { parseArguments } from "./usage/arguments.ts";
import type { Input, Listed, Reply } from "./usage/command.ts";
import { commandHelp, overview, usageOf } from "./usage/help.ts";
import { harmlessGuess } from "./usage/suggest.ts";

/** Runs a command line, prints its answer, and exits. */
export async function runCli(argv: readonly string[], commands: Record<string, Listed>): Promise<void> {
  const wantsJson = argv.slice(0, argv.includes("--") ? argv.indexOf("--") : undefined).includes("--json");
  const reply = await answer(argv, commands).catch((error): Reply => {
    const isExpected = error instanceof OpsError || errorCode(error) !== undefined;
    const message = isExpected
      ? errorMessage(error)
      : `${errorMessage(error)}\n  this is a bug in ops; OPS_DEBUG=1 shows where`;
    printText(STDERR, `error: ${process.env.OPS_DEBUG ? (error as Error).stack : message}`);
    const exitCode = error instanceof InterruptedError ? error.exitCode : error instanceof UsageError ? 2 : 1;
    const { summary, details } = restated(error, "");
    return { json: { type: "error", error: message, summary, details }, exitCode };
  });
  reply.warnings?.forEach(warn);
  if (wantsJson && reply.json !== undefined) printJson(reply.json);
  else if (reply.text) printText(STDOUT, reply.text);
  await notificationsSent();
  // An orderly end would first wait for the collector and the optimiser, which takes longer than many commands.
  process.exit(reply.exitCode ?? 0);
}

async function answer(argv: readonly string[], commands: Record<string, Listed>): Promise<Reply> {
  const [first, second] = argv;
  if (first === "--version" || first === "-V") return { text: VERSION, json: { version: VERSION } };
  if (first === "help" && second) return answer([...argv.slice(1), "--help"], commands);
  if (first === undefined || ["help", "--help", "-h"].includes(first)) return { text: overview(commands) };

  const name = [`${first} ${second}`, first].find((name) => Object.hasOwn(commands, name));
  const listed = commands[name ?? ""];
  if (!name || !listed) {
    const guess = harmlessGuess(argv, Object.keys(commands));
    throw new UsageError(`unknown command ${JSON.stringify(first)}${guess ? `; did you mean \`${guess}\`?` : ""}`, {
      "to list them": "ops --help",
    });
  }
  const { command } = await listed.load();
  try {
    const { args, flags } = parseArguments(command, argv.slice(name.split(" ").length));
    if (flags.help) return { text: commandHelp(name, command, commands) };
    return await command.run(
      { args, flags, caller: callerOf({ onWarning: warn }), interruption, commands } as Input<Record<string, never>>,
    );
  } catch (error) {
    if (interrupted?.aborted && error === interrupted.reason) throw new InterruptedError("interrupted", error);
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(error.summary, {
      ...error.details,
      usage: usageOf(name, command),
      "for more": `ops ${name} --help`,
    });
  }
}

const warned = new Set<string>();

function warn(text: string): void {
  if (!warned.has(text)) printText(STDERR, `warning: ${text}`);
  warned.add(text);
}

const ECHO_MS = 500;
let interrupted: AbortSignal | undefined;

function interruption(): AbortSignal {
  if (interrupted) return interrupted;
  const controller = new AbortController();
  // Node forgets that `nohup` told it to ignore the closing of a terminal.
  const isOnTerminal = [STDOUT, STDERR].some(lateBuiltin<typeof import("node:tty")>("node:tty").isatty);
  let firstCtrlC: number | undefined;
  process.on("SIGINT", () => {
    // A wrapper such as npx passes on the Ctrl-C that the terminal has just sent.
    if (performance.now() - (firstCtrlC ??= performance.now()) < ECHO_MS) return;
    printText(STDERR, "Ended at once. The next run recovers what was in hand.");
    void import("../../src/system/descendants.ts").then(({ endOwnChildren }) => endOwnChildren()).finally(() =>
      process.exit(130)
    );
  });
  // Other repeated signals are ignored: ending now would cut short the saving of work.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const) {
    process.on(signal, () => {
      if (signal !== "SIGHUP" || isOnTerminal) controller.abort(signal === "SIGINT" ? signal : "SIGTERM");
    });
  }
  return interrupted = controller.signal;
}
