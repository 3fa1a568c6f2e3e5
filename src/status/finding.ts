import { errorCode, errorMessage, OpsError } from "../text/errors.ts";

export type Topic = "git" | "identity" | "settings" | "plan" | "agent" | "sandbox" | "checks" | "remote";

/** `fail` keeps a run from starting. Unless all is well, `text` ends with the fix. */
export interface Finding {
  topic: Topic;
  status: "ok" | "warn" | "fail";
  text: string;
}

/** What `look` says, or the error that a run would have stopped with. */
export async function examine(topic: Topic, look: () => Promise<string | Omit<Finding, "topic">>): Promise<Finding> {
  try {
    const seen = await look();
    return typeof seen === "string" ? { topic, status: "ok", text: seen } : { topic, ...seen };
  } catch (error) {
    if (!(error instanceof OpsError) && errorCode(error) === undefined) throw error;
    return { topic, status: "fail", text: errorMessage(error) };
  }
}
