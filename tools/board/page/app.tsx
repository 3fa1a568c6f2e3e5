import { Fragment, type VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { DialogButton } from "./action_dialog.tsx";
import { StopDialog } from "./gate_dialogs.tsx";
import { usePulse, useQuery } from "./live.ts";
import { MilestonePage } from "./milestone.tsx";
import { Overview } from "./overview.tsx";
import { Notice, TabLink } from "./parts.tsx";
import { ReportPage } from "./report.tsx";
import { useRoute } from "./route.ts";
import { type PageShell, Shell } from "./shell.ts";
import type { Tone } from "./states.ts";

export function App(): VNode {
  const route = useRoute();
  const { data: plan, problem } = useQuery("plan", {}, { follows: "plan" });
  const [connection, unreadable] = [usePulse("connection"), usePulse("problem")];
  const [dialog, setDialog] = useState<VNode>();
  const [result, setResult] = useState<{ text: string; tone: Tone }>();
  const main = useRef<HTMLElement>(null);
  const isReadOnly = usePulse("isReadOnly") ?? true;
  const shell = useMemo((): PageShell => ({
    isReadOnly,
    open(dialog) {
      setDialog(<Fragment key={crypto.randomUUID()}>{dialog}</Fragment>);
      setResult(undefined);
    },
    close: () => setDialog(undefined),
    tell: (text, tone) => setResult({ text, tone }),
  }), [isReadOnly]);

  useEffect(() => {
    if (plan) {
      document.title = `${plan.waiting.length > 0 ? `(${plan.waiting.length}) ` : ""}${plan.project} · autobuild`;
    }
  }, [plan]);
  useLayoutEffect(() => {
    setResult(undefined);
    if (!plan) return;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [route.hito, route.view, route.page, route.view === "subtask" && route.id]);

  const isReport = route.view === "report";
  const page = useMemo(
    () => route.hito ? <MilestonePage key={route.hito} {...route} hito={route.hito} /> : <ReportPage {...route} />,
    [route],
  );
  return (
    <Shell.Provider value={shell}>
      <header>
        <a class="brand" href="#/">
          <img src="icon.svg" alt="" width="20" height="20" />
          <span>{plan?.project ?? "autobuild"}</span>
        </a>
        <nav class="tabs" aria-label="Pages">
          <TabLink to={{}} isCurrent={!route.hito && !isReport}>Overview</TabLink>
          <TabLink to={{ view: "report" }} isCurrent={isReport}>Report</TabLink>
        </nav>
        <span class={`connection ${connection ?? ""}`} role="status">
          <span>{connection === "lost" ? "Not connected" : connection && (isReadOnly ? "Read-only" : "Live")}</span>
        </span>
        {!plan?.waiting.some(({ kind }) => kind === "stop") && (
          <DialogButton dialog={<StopDialog />}>
            Stop
          </DialogButton>
        )}
      </header>
      <main tabindex={-1} ref={main}>
        <Notice
          text={connection === "lost" ? "The board doesn't answer: is ops board running?" : unreadable ?? problem}
        />
        {route.hito || isReport ? page : plan && <Overview plan={plan} />}
      </main>
      {dialog}
      <div class="toast" aria-live="polite">
        <Notice {...result} dismiss={() => setResult(undefined)} />
      </div>
    </Shell.Provider>
  );
}
