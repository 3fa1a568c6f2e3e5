import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const SLACK_PX = 24;

interface LogPaneProps {
  label: string;
  /** Only ever added to, so that a reader's place and selection last. */
  parts: readonly string[];
  onHold?(isHeld: boolean): void;
}

/** Text that grows. It follows the end, unless the reader has scrolled back. */
export function LogPane({ label, parts, onHold }: LogPaneProps): VNode {
  const pane = useRef<HTMLPreElement>(null);
  const isAtEnd = (): boolean =>
    !pane.current || pane.current.scrollHeight - pane.current.scrollTop - pane.current.clientHeight < SLACK_PX;
  const wasAtEnd = isAtEnd();
  useLayoutEffect(() => {
    if (wasAtEnd) pane.current?.scrollTo(0, pane.current.scrollHeight);
  }, [parts.length]);
  return (
    <pre
      class="output"
      ref={pane}
      tabindex={0}
      role="region"
      aria-label={label}
      onScroll={() => onHold?.(!isAtEnd())}
    >{parts}</pre>
  );
}
