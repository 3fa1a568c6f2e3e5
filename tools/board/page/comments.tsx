import type { VNode } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { placeOf } from "../comment_text.ts";
import type { LineComment } from "../review_notes.ts";
import { problemOf } from "./api.ts";
import { TextField } from "./fields.tsx";
import { act } from "./live.ts";
import { Notice, Section } from "./parts.tsx";
import { useRemembered } from "./remembered.ts";
import { Reviewing } from "./reviewing.ts";
import { Shell } from "./shell.ts";

/** With `isAlone` it is away from its line, so it says where that is. */
export function CommentCard({ comment, isAlone }: { comment: LineComment; isAlone?: boolean }): VNode {
  const [{ hito }, { isReadOnly }] = [useContext(Reviewing), useContext(Shell)];
  const [isEditing, setEditing] = useState(false);
  const [problem, setProblem] = useState<string>();
  if (isEditing) return <CommentForm place={comment} onEnd={() => setEditing(false)} />;
  const remove = (): unknown =>
    act("uncomment", { hito, id: comment.id }).catch((error) => setProblem(problemOf(error)));
  return (
    <div class="comment">
      <div class="heading">
        <div>
          {isAlone && <code>{placeOf(comment)}</code>}
          <p class="written">{comment.text}</p>
        </div>
        {!isReadOnly && (
          <div class="buttons">
            <button type="button" class="link" onClick={() => setEditing(true)}>Edit</button>
            <button type="button" class="link" onClick={remove}>Delete</button>
          </div>
        )}
      </div>
      <Notice text={problem} />
    </div>
  );
}

export type CommentPlace = Omit<LineComment, "id" | "text">;

interface CommentFormProps {
  /** A comment to edit, or the line for a new one. */
  place: CommentPlace & Partial<LineComment>;
  onEnd(): void;
}

export function CommentForm({ place, onEnd }: CommentFormProps): VNode {
  const { hito } = useContext(Reviewing);
  const [id] = useState(() => place.id ?? crypto.randomUUID());
  const text = useRemembered(`comment ${place.id} ${place.blob} ${placeOf(place)}`, place.text);
  const [problem, setProblem] = useState<string>();
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => form.current?.querySelector("textarea")?.focus(), []);
  function end(): void {
    text.forget();
    onEnd();
  }
  function save(event: Event): void {
    event.preventDefault();
    act("comment", { hito, comment: { ...place, id, text: text.value } }).then(
      end,
      (error) => setProblem(problemOf(error)),
    );
  }
  return (
    <form class="comment stack" ref={form} onSubmit={save} onKeyDown={({ key }) => key === "Escape" && onEnd()}>
      <TextField label={`Your comment on ${placeOf(place)}`} text={text} isRequired />
      <Notice text={problem} />
      <div class="buttons">
        <button type="button" onClick={end}>Discard</button>
        <button type="submit" class="primary">Save comment</button>
      </div>
    </form>
  );
}

/** Those on lines that have changed since are only here. */
export function UnsentComments(): VNode | null {
  const { comments } = useContext(Reviewing);
  return comments.length === 0 ? null : (
    <Section title="Your comments" aside="not sent yet">
      <div class="card rows">
        {comments.map((comment) => <CommentCard key={comment.id} comment={comment} isAlone />)}
      </div>
    </Section>
  );
}
