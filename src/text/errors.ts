/** Labelled lines under a message, such as where the work is and what to type next. */
export type ErrorDetails = Record<string, string | undefined>;

/** Bad input or a broken environment. `message` is `summary` with `details` under it, and is complete as it is. */
export class OpsError extends Error {
  /** A subclass has its own, such as `UsageError` for a request that can't be understood. */
  override name = "OpsError";
  /** What went wrong, without the details. */
  readonly summary: string;
  /** Empty when the summary says it all. */
  readonly details: ErrorDetails;

  /** Lays `details` out under `summary` to make the message. */
  constructor(summary: string, details: ErrorDetails = {}, options?: ErrorOptions) {
    super(summary + formatDetails(details), options);
    this.summary = summary;
    this.details = details;
  }
}

/** Any error as an `OpsError` with more to say: `lead` goes before its summary, and `more` after its details. */
export function restated(error: unknown, lead: string, more: ErrorDetails = {}): OpsError {
  const { summary, details } = error instanceof OpsError ? error : new OpsError(errorMessage(error));
  const both = Object.entries(more).map(([label, text]) => [label, [details[label], text].filter(Boolean).join("\n")]);
  return new OpsError(lead + summary, { ...details, ...Object.fromEntries(both) }, { cause: error });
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
export function formatDetails(details: ErrorDetails): string {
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
