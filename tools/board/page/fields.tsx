import type { VNode } from "preact";
import type { Parent } from "./parts.tsx";
import type { Remembered } from "./remembered.ts";

interface TextProps {
  label: string;
  text: Remembered;
  isRequired?: boolean;
}

/** Ctrl-Enter sends its form. */
export function TextField({ label, text, isRequired }: TextProps): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      <textarea
        rows={3}
        autofocus
        required={isRequired}
        value={text.value}
        onInput={({ currentTarget }) => text.set(currentTarget.value)}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
        }}
      />
    </label>
  );
}

export function Checkbox({ isOn, set, children }: Parent<{ isOn: boolean; set(isOn: boolean): void }>): VNode {
  return (
    <label class="check">
      <input type="checkbox" checked={isOn} onChange={({ currentTarget }) => set(currentTarget.checked)} />
      <span>{children}</span>
    </label>
  );
}

interface ChoiceProps {
  label: string;
  /** The words for each value. */
  options: Record<string, string>;
  value: string;
  set(value: string): void;
}

export function Segments({ label, options, value, set }: ChoiceProps): VNode {
  return (
    <span class="segments" role="group" aria-label={label}>
      {Object.entries(options).map(([own, words]) => (
        <button
          key={own}
          type="button"
          aria-pressed={own === value}
          onClick={() => set(own)}
        >
          {words}
        </button>
      ))}
    </span>
  );
}
