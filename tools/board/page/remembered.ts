import { useState } from "preact/hooks";

export interface Remembered {
  value: string;
  set(value: string): void;
  /** The next one of this name starts afresh. */
  forget(): void;
}

/** A text that this tab keeps through a reload, a refusal or a closed dialog. */
export function useRemembered(name: string, initial = ""): Remembered {
  const [value, setValue] = useState(() => sessionStorage.getItem(name) ?? initial);
  return {
    value,
    set(value) {
      setValue(value);
      sessionStorage.setItem(name, value);
    },
    forget: () => sessionStorage.removeItem(name),
  };
}
