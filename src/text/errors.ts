/** Bad input or a broken environment. The message is complete, so the command prints it with no stack trace. */
export class OpsError extends Error {
  override name = "OpsError";

  /** `details` are labelled lines under the message, such as where the work is and what to type next. */
  constructor(message: string, details: Record<string, string | undefined> = {}, options?: ErrorOptions) {
    super(message + formatDetails(details), options);
  }
}

/** A command line that can't be understood. */
export class UsageError extends OpsError {
  override name = "UsageError";
}

/** A person or a signal ended a command before it was done. */
export class InterruptedError extends OpsError {
  override name = "InterruptedError";
  readonly exitCode: 130 | 143;

  constructor(message: string, signal: unknown = "SIGINT") {
    super(message);
    this.exitCode = signal === "SIGINT" ? 130 : 143;
  }
}

/** Lays labelled lines out in two indented columns, each starting on a new line. */
export function formatDetails(details: Record<string, string | undefined>): string {
  const rows = Object.entries(details).filter((row): row is [string, string] => Boolean(row[1]));
  const width = Math.max(0, ...rows.map(([label]) => label.length)) + 2;
  const indent = `\n  ${" ".repeat(width)}`;
  return rows.map(([label, text]) => `\n  ${label.padEnd(width)}${text.trimEnd().replaceAll("\n", indent)}`).join("");
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
