import { shortCommit } from "../../../src/git/git.ts";
import { lineBranch } from "../../../src/history/line_refs.ts";
import type { RunEvent } from "../../../src/logs/events.ts";
import { slugOf } from "../../../src/plan/parse_milestone.ts";
import { excerpt } from "../../../src/text/failure.ts";
import { formatCost, formatDuration, localMinute } from "../../../src/text/format.ts";
import { oneLine, plainText, plural, shellWord } from "../../../src/text/plain.ts";
import { blockerRows, pendingRows } from "./line_text.ts";
import type { Colors } from "./terminal.ts";

const OUTPUT_LINES = 8;

/** An event as lines for a person, or `undefined` for one that only the live view or the log needs. */
export function describeEvent(event: RunEvent, colors: Colors, { isLive = false } = {}): string | undefined {
  const { green, red, yellow, dim, cyan } = colors;
  const withOutput = (heading: string, output: string): string =>
    [heading, ...excerpt(plainText(output), OUTPUT_LINES).map((line) => dim(`    ${line.slice(0, 200)}`))].join("\n");
  switch (event.type) {
    case "note":
      return dim(`· ${plainText(event.text)}`);
    case "warning":
      return `${yellow("warning:")} ${plainText(event.text)}`;
    case "baseline":
      return event.state === "green"
        ? dim(`· the checks pass on ${lineBranch(event.line)} at ${shortCommit(event.commit)}`)
        : undefined;
    case "closing":
      if (event.state === "started") return undefined;
      if (event.state === "green") return dim(`· the closing checks of ${oneLine(event.hito)} pass`);
      return `${red("✗")} ${oneLine(event.hito)} falls short as it closes: ${oneLine(event.why ?? "", 500)}` +
        (event.fix ? `\n    added to fix that: ${event.fix}` : "");
    case "validated":
      return dim(`· ${oneLine(event.task)}: ${event.why}`);
    case "validating":
    case "claimed":
      return isLive ? undefined : `${cyan("▸")} ${oneLine(event.task)} ${event.title}`;
    case "attempt-failed": {
      const why = oneLine(event.why, 500);
      const heading = `${red("✗")} ${oneLine(event.task)} attempt ${event.attempt} of ${event.attempts} failed: ${why}`;
      return withOutput(heading, event.output);
    }
    case "flake": {
      const where = oneLine(event.task ?? lineBranch(event.line));
      return withOutput(
        `${yellow("≈")} ${where}: a flake. ${oneLine(event.why, 500)}, then passed on the same tree`,
        event.output,
      );
    }
    case "conflict": {
      const place = event.keepsPlace ? ", and keeps its place" : "";
      return `${yellow("↻")} ${oneLine(event.task)} goes back to its agent at no cost in attempts${place}: ${
        oneLine(event.why, 500)
      }`;
    }
    case "outage":
      if (event.state === "lasts") return undefined;
      if (event.state === "over") return dim(`· the checks pass on ${lineBranch(event.line)} again`);
      return withOutput(
        `${yellow("…")} ${lineBranch(event.line)} is red with no change, so the line pauses until that passes: ${
          oneLine(event.why, 500)
        }`,
        event.output,
      );
    case "remote":
      return event.state === "back"
        ? dim("· the remote answers again")
        : `${yellow("…")} the run waits for the remote: ${oneLine(event.why, 500)}`;
    case "waiting": {
      const left = formatDuration(Date.parse(event.until) - Date.parse(event.time));
      const until = localMinute(new Date(event.until));
      return `${yellow("…")} ${oneLine(event.task)} waits until ${until} (${left}) because of ${event.why}`;
    }
    case "landed": {
      const how = event.isSatisfied ? "already existed at" : "landed as";
      const facts = `${plural(event.attempts, "attempt")}, cost ${formatCost(event.cost)}`;
      // Under a live view no line told of the claim, so this one has the title.
      if (isLive) {
        const where = `${event.isSatisfied ? `${how} ` : ""}${shortCommit(event.commit)}`;
        return `${green("✓")} ${oneLine(event.task)} ${oneLine(event.title, 80)}  ${dim(`${where} · ${facts}`)}`;
      }
      return `${green("✓")} ${oneLine(event.task)} ${how} ${shortCommit(event.commit)} ${dim(`(${facts})`)}`;
    }
    case "released": {
      if (event.parts) {
        return `${cyan("⑂")} ${oneLine(event.task)} is split into ${event.parts.join(", ")}${
          event.ref ? `; work kept at ${event.ref}` : ""
        }`;
      }
      const where = [event.ref && `work kept at ${event.ref}`, event.file && `see ${event.file}`].filter(Boolean);
      return [
        `${yellow("■")} ${oneLine(event.task)} is released. ${oneLine(event.why, 500)}`,
        ...where.map((text) => `    ${text}`),
      ].join("\n");
    }
    case "checkpoint": {
      const command = `ops review ${shellWord(oneLine(slugOf(event.file)))}`;
      return `${yellow("◆")} ${oneLine(event.file)} waits for your review  ${dim(command)}`;
    }
    case "watching":
      return [
        dim(`· line ${event.line} has nothing to start, and is watching for a change`),
        ...blockerRows(event.report),
        ...event.report.blocked ? [] : pendingRows(event.report),
      ].join("\n");
    case "line-finished":
      return event.error && `${red("error:")} ${plainText(event.error)}`;
    default:
      return undefined;
  }
}
