import type { VNode } from "preact";
import type { Report, Tally } from "../../../src/status/report.ts";
import { formatCost, formatDuration } from "../../../src/text/format.ts";
import { oneLine } from "../../../src/text/plain.ts";
import { Segments } from "./fields.tsx";
import { useQuery } from "./live.ts";
import { LongList, Notice, Section } from "./parts.tsx";
import { addressOf, type Route } from "./route.ts";
import type { Tone } from "./states.ts";

const PERIODS = { "1d": "Day", "7d": "Week", "30d": "Month", "": "All time" };

/** One figure of a row, as a tile or a chart. A bar's full length is `top`, or else the largest value. */
interface Measure<Row> {
  title: string;
  tone: Tone;
  top?: number;
  of(row: Row): [value: number, text: string];
}

const SPENT: Measure<Pick<Tally, "durationMs" | "cost">>[] = [
  { title: "Time", tone: "busy", of: ({ durationMs }) => [durationMs, formatDuration(durationMs)] },
  { title: "Cost", tone: "think", of: ({ cost }) => [cost.usd, formatCost(cost)] },
];
const TALLIED: Measure<Tally>[] = [
  { title: "Subtasks landed", tone: "good", of: ({ landed, subtasks }) => [landed, `${landed} of ${subtasks}`] },
  {
    ...{ title: "Landed first time", tone: "good", top: 1 },
    of: ({ firstTimeRate: rate }) => [rate ?? 0, rate === null ? "–" : `${Math.round(100 * rate)}%`],
  },
  ...SPENT,
];
const TIMES: Measure<{ count: number }> = { title: "Times", tone: "bad", of: ({ count }) => [count, `${count}`] };

export function ReportPage({ since = "" }: Route): VNode {
  const { data: report, problem } = useQuery("report", { since }, { follows: "plan", keepsLast: true });
  const choose = (since: string): string => location.hash = addressOf({ view: "report", since: since || undefined });
  return (
    <div class="page">
      <div class="heading">
        <div>
          <h1>Report</h1>
          <p class="muted">What this machine's runs built. Workers' times add up.</p>
        </div>
        <Segments label="Period" options={PERIODS} value={since} set={choose} />
      </div>
      <Notice text={problem} />
      {report?.total.subtasks === 0 && <p class="card empty">No run has worked on a subtask in this period.</p>}
      {report && report.total.subtasks > 0 && <Figures {...report} />}
    </div>
  );
}

function Figures({ total, milestones, models, causes, flakes }: Report): VNode {
  const causeOf = ({ cause, isCharged }: Report["causes"][number]): string =>
    `${cause}${isCharged ? "" : " (no attempt)"}`;
  return (
    <>
      <dl class="tiles">
        {TALLIED.map(({ title, of }) => (
          <div key={title} class="card padded">
            <dt class="muted">{title}</dt>
            <dd>{of(total)[1]}</dd>
          </div>
        ))}
      </dl>
      <Charts title="By milestone" rows={milestones} nameOf={({ hito }) => hito} measures={TALLIED} />
      <Charts title="By model" rows={models} nameOf={({ model }) => model} measures={TALLIED} />
      <Charts title="What went wrong" rows={causes} nameOf={causeOf} measures={[TIMES, ...SPENT]} />
      <Charts title="Flaky checks" rows={flakes} nameOf={({ why }) => why} measures={[TIMES]} />
    </>
  );
}

interface ChartsProps<Row> {
  title: string;
  rows: Row[];
  nameOf(row: Row): string;
  measures: Measure<NoInfer<Row>>[];
}

/** A bar chart for each measure, side by side, with a row for each name. */
function Charts<Row>({ title, rows, nameOf, measures }: ChartsProps<Row>): VNode | null {
  const tops = measures.map(({ top, of }) => top ?? Math.max(...rows.map((row) => of(row)[0])));
  return rows.length === 0 ? null : (
    <Section title={title}>
      <div class="card padded chart">
        <div class="chart-row muted" aria-hidden="true">
          <span />
          {measures.map(({ title }) => <span key={title}>{title}</span>)}
        </div>
        <LongList items={rows}>
          {(row) => (
            <div key={nameOf(row)} class="chart-row" role="group" aria-label={oneLine(nameOf(row))}>
              <span class="name">{oneLine(nameOf(row)).replaceAll("`", "")}</span>
              {measures.map(({ title, tone, of }, index) => (
                <span key={title} class={`measure ${tone}`}>
                  <span class="caption muted">{title}</span>
                  <span class="bar">
                    <span style={{ width: `${100 * of(row)[0] / (tops[index] || 1)}%` }} />
                  </span>
                  <span class="value">{of(row)[1]}</span>
                </span>
              ))}
            </div>
          )}
        </LongList>
      </div>
    </Section>
  );
}
