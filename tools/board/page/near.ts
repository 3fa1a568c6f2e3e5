import type { RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

interface Nearness {
  ref: RefObject<HTMLDivElement | null>;
  isNear: boolean;
  /** Its height when it last came or went. Absent until then. */
  lastHeight?: number;
}

/** Says whether an element is near the window, or in the reader's hands, so that what is far off can cost nothing. */
export function useNear(isAtFirst = false): Nearness {
  const ref = useRef<HTMLDivElement>(null);
  const [state, setState] = useState<Omit<Nearness, "ref">>({ isNear: isAtFirst });
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      const { isIntersecting, target, boundingClientRect } = entries.at(-1) as IntersectionObserverEntry;
      const isInUse = target.contains(document.activeElement) || getSelection()?.containsNode(target, true);
      const isNear = Boolean(isIntersecting || isInUse);
      setState((old) => old.isNear === isNear ? old : { isNear, lastHeight: boundingClientRect.height });
    }, { rootMargin: "1500px" });
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return { ref, ...state };
}
