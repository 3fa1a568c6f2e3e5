import type { ActionRequests } from "../actions.ts";
import type { Queries } from "../queries.ts";
import type { ActionNews } from "../stream_action.ts";

export type AnswerTo<Name extends keyof Queries> = Awaited<ReturnType<Queries[Name]>>;
export type Asked = Record<string, string | number | undefined>;

/** The server answered, and said no. Any other error means that it didn't answer. */
export class Refused extends Error {}

export function searchOf(parameters: Asked): string {
  const given = Object.entries(parameters).flatMap(([key, value]) => value === undefined ? [] : [[key, `${value}`]]);
  return new URLSearchParams(given).toString();
}

export async function ask<Name extends keyof Queries>(name: Name, parameters: Asked = {}): Promise<AnswerTo<Name>> {
  const response = await fetch(`api/${name}?${searchOf(parameters)}`);
  if (!response.ok) throw new Refused(await response.text());
  return response.json();
}

/** Gives the words for an action's result. `onNews` gets what it prints and warns of meanwhile. */
export async function post<Name extends keyof ActionRequests>(
  name: Name,
  request: ActionRequests[Name],
  onNews?: (news: ActionNews) => void,
): Promise<string> {
  // Under the page's own policy, some browsers would send no origin.
  const sent = { method: "POST", body: JSON.stringify(request), referrerPolicy: "strict-origin" } as const;
  const response = await fetch(`actions/${name}`, sent);
  if (!response.ok || !response.body) throw new Refused(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let partial = "", read; !(read = await reader.read()).done;) {
    const lines = (partial + read.value).split("\n");
    partial = lines.pop() ?? "";
    for (const news of lines.map((line): ActionNews => JSON.parse(line))) {
      if (news.type === "done") return news.text;
      if (news.type === "failed") throw new Refused(news.text);
      onNews?.(news);
    }
  }
  throw new Error("the answer broke off");
}

export function problemOf(error: unknown): string {
  return error instanceof Refused ? error.message : "There is no answer: is ops board running?";
}
