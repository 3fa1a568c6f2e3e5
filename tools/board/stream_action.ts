import type { IncomingMessage, ServerResponse } from "node:http";
import type { Caller } from "../../src/project/caller.ts";
import { parseJson } from "../../src/system/files.ts";
import { errorMessage, UsageError } from "../../src/text/errors.ts";
import { plainText, printedText } from "../../src/text/plain.ts";
import { runAction } from "./actions.ts";

const LONGEST_REQUEST = 2 ** 20;

/** One line of an action's answer. The last is `done` or `failed`. */
export interface ActionNews {
  type: "output" | "warning" | "done" | "failed";
  text: string;
}

interface ActionCall {
  action: string;
  token: string;
  request: IncomingMessage;
  response: ServerResponse;
}

/** Runs an action, and tells the page how it goes. It goes on to its end if the page is closed. */
export async function streamAction(caller: Caller, { action, token, request, response }: ActionCall): Promise<void> {
  const tell = (type: ActionNews["type"], text: string): void =>
    void response.write(`${JSON.stringify({ type, text } satisfies ActionNews)}\n`);
  const telling: Caller = {
    ...caller,
    warn: (text) => tell("warning", plainText(text)),
    onProgress: (text) => tell("output", `· ${plainText(text)}\n`),
    onOutput: (text) => tell("output", printedText(text)),
  };
  try {
    // What a person writes goes into prompts, and they may paste the board's address.
    const body = (await bodyText(request)).replaceAll(token, "TOKEN");
    tell("done", plainText(await runAction(telling, action, parseJson(body))));
  } catch (error) {
    tell("failed", plainText(errorMessage(error)));
  }
  response.end();
}

async function bodyText(request: IncomingMessage): Promise<string> {
  let text = "";
  for await (const part of request.setEncoding("utf8")) if (text.length <= LONGEST_REQUEST) text += part;
  if (text.length > LONGEST_REQUEST) throw new UsageError("a request can be at most 1 MB; nothing was changed");
  return text;
}
