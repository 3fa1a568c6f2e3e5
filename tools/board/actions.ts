// What the page may do. Each decision is the command's own operation, and gives the words for its result.
import * as z from "zod/mini";
import { cancel } from "../../runner/cancel.ts";
import type { Caller } from "../../src/project/caller.ts";
import { accept } from "../../src/review/accept.ts";
import { acceptedText } from "../../src/review/accepted_text.ts";
import { rework, reworkedText } from "../../src/review/rework.ts";
import { resolve, stop } from "../../src/status/open_and_close.ts";
import { locate } from "../../src/store/locate.ts";
import { OpsError, UsageError } from "../../src/text/errors.ts";
import { oneLine } from "../../src/text/plain.ts";
import { addSubtask } from "../../src/tracker/add_subtask.ts";
import { cancelledText } from "../../src/tracker/cancel.ts";
import { placedAtTip } from "./comment_places.ts";
import { feedbackOf } from "./comment_text.ts";
import { changeNotes, commentSchema, dropComments, readNotes } from "./review_notes.ts";
import { commitsIn, exactWork, holdingGate, holdingWork, refuseUnseen, seenSchema } from "./seen.ts";

const ofWork = { hito: z.string(), seen: seenSchema };
const maybeText = z.optional(z.string());
const maybe = z.optional(z.boolean());

function action<Shape extends z.core.$ZodShape>(
  shape: Shape,
  run: (caller: Caller, request: z.infer<z.ZodMiniObject<Shape>>) => Promise<string> | void,
) {
  return { schema: z.object(shape), run };
}

const homeOf = ({ cwd, planning }: Caller) => locate(cwd, planning);

const ACTIONS = {
  accept: action({ ...ofWork, words: z.string(), keepCode: maybe }, async (caller, { hito, seen, words, keepCode }) => {
    const accepted = await accept(await holdingWork(caller, { hito, seen }), hito, {
      keepCode,
      // This packet is of the very commits that will be merged.
      approve(packet) {
        refuseUnseen(hito, { commits: seen.commits }, { commits: commitsIn(packet) });
        return Promise.resolve(words);
      },
    });
    return acceptedText(accepted);
  }),

  rework: action(
    { ...ofWork, id: maybeText, text: z.string(), comments: z.array(z.string()) },
    async (caller, asked) => {
      const { hito, id, seen } = asked;
      const holding = await holdingWork(caller, { hito, seen });
      const comments = readNotes(homeOf(caller), hito).comments.filter(({ id }) => asked.comments.includes(id));
      if (comments.length < asked.comments.length) {
        throw new OpsError("a comment was sent or deleted since the page showed it; nothing was changed");
      }
      const placed = await placedAtTip(holding.git, await exactWork(holding, hito), comments);
      const reworked = await rework(holding, { hito, id, feedback: feedbackOf(asked.text, placed) });
      dropComments(homeOf(caller), hito, asked.comments);
      return reworkedText(reworked);
    },
  ),

  cancel: action({ ...ofWork, id: maybeText, reason: z.string(), keepCode: maybe }, async (caller, asked) => {
    const { hito, id, reason, keepCode } = asked;
    const options = { id, reason: oneLine(reason), keepCode };
    return cancelledText(await cancel(await holdingWork(caller, asked), hito, options), id);
  }),

  add: action({ ...ofWork, text: z.string() }, async (caller, { hito, seen, text }) => {
    const { id } = await addSubtask(await holdingWork(caller, { hito, seen }), hito, { text });
    return `Added ${hito}/${id}`;
  }),

  resolve: action(
    { file: z.string(), seen: z.string(), note: maybeText, decision: maybeText, fresh: maybe },
    async (caller, { file, seen, ...options }) => {
      const { files } = await resolve(holdingGate(caller, { file, seen }), file, options);
      return files.length > 0 ? `Resolved ${files.join(", ")}` : `${file} was already resolved`;
    },
  ),

  // The brake holds whatever has changed.
  stop: action(
    { reason: z.string() },
    async (caller, { reason }) => `Every line is stopped by ${(await stop(caller, { reason })).file}`,
  ),

  comment: action({ hito: z.string(), comment: commentSchema }, (caller, { hito, comment }) => {
    changeNotes(homeOf(caller), hito, ({ comments }) => ({
      comments: [...comments.filter(({ id }) => id !== comment.id), comment],
    }));
  }),

  uncomment: action(
    { hito: z.string(), id: z.string() },
    (caller, { hito, id }) => dropComments(homeOf(caller), hito, [id]),
  ),

  mark: action({ hito: z.string(), change: z.string(), isRead: z.boolean() }, (caller, { hito, change, isRead }) => {
    changeNotes(homeOf(caller), hito, ({ read }) => ({
      read: [...read.filter((other) => other !== change), ...isRead ? [change] : []],
    }));
  }),
};

export type ActionRequests = { [Name in keyof typeof ACTIONS]: z.infer<(typeof ACTIONS)[Name]["schema"]> };

export async function runAction(caller: Caller, name: string, request: unknown): Promise<string> {
  if (!Object.hasOwn(ACTIONS, name)) throw new UsageError(`there is no action ${oneLine(name, 40)}`);
  const { schema, run } = ACTIONS[name as keyof typeof ACTIONS];
  const { data, error } = schema.safeParse(request);
  if (error) {
    const fields = error.issues.map(({ path }) => path.join(".") || "JSON body");
    throw new UsageError(`${name} needs a valid ${fields.join(", ")}; nothing was changed`);
  }
  return await run(caller, data as never) ?? "";
}
