// Generated projects. Their words are new on every run, so that nothing can be tuned to them.
import { milestone } from "../support/scratch.ts";

export const INSTANT_AGENT = 'echo done > "${OPS_TASK%/*}-${OPS_TASK#*/}.txt"';

const WORDS = "order invoice export refund cart search token cache report account upload café queue audit price".split(
  " ",
);
const pick = (list) => list[Math.floor(Math.random() * list.length)];
export const words = (count) => Array.from({ length: count }, () => pick(WORDS)).join(" ");

const LINES = ["main", "admin", "web"];
const PHASE_SIZE = 5;

function entry(index) {
  const bullets = [
    `Archivos tocados: \`src/${pick(WORDS)}.ts\``,
    "Verificación: `npm test` exit 0",
    "Estado: [~] (completa)",
  ];
  return `\n### 2027-01-01 09:00 — 1.${index + 1} ${words(4)}\n- ${bullets.join("\n- ")}\n`;
}

function milestoneText({ size, done, entries = done, ...fields }) {
  const lines = Array.from({ length: size }, (_, index) => {
    const [phase, position] = [Math.floor(index / PHASE_SIZE) + 1, index % PHASE_SIZE + 1];
    const heading = position === 1 ? [`### Fase ${phase} — ${words(2)}`] : [];
    const after = position === 4 ? ` (after: ${phase}.1)` : "";
    const note = index % 4 === 0 ? [`  ${words(10)}`] : [];
    return [
      ...heading,
      `- [${index < done ? "x" : " "}] ${phase}.${position} [simple] Add ${words(5)} ${index}${after} [Backend, QA]`,
      ...note,
    ];
  });
  const status = done === size ? "completed" : done > 0 ? "in-progress" : "not-started";
  return milestone(lines.flat(), { name: `"${words(3)}"`, status, ...fields }) +
    Array.from({ length: entries }, (_, index) => entry(index)).join("");
}

/**
 * `subtasks` in milestones of `size` on three lines, of which the first quarter are approved and have a checkpoint.
 * `current` is the main line's milestone in hand, and `open` a subtask of it that is ready.
 */
export function plannedProject(scratch, name, { subtasks, size = 20, entries, checkpoints = 0, files = 0 }) {
  const count = subtasks / size;
  const finished = Math.floor(count / 4 / LINES.length) * LINES.length;
  const milestones = Array.from({ length: count }, (_, index) => {
    const done = index < finished ? size : index === finished ? PHASE_SIZE : 0;
    const fields = { line: LINES[index % LINES.length], order: index };
    return [`m${index}`, milestoneText({ size, done, entries: index === finished ? entries : undefined, ...fields })];
  });
  const gates = Array.from({ length: Math.max(checkpoints, finished) }, (_, index) => {
    const hito = index < finished ? `m${index}` : `old${index}`;
    return [
      `checkpoints/${hito}.md`,
      `---\nstatus: resuelta\nhito: ${hito}\nline:\ncovers: ["0123456789"]\n---\n\n# Checkpoint\n\n${words(80)}\n`,
    ];
  });
  const code = Array.from({ length: files }, (_, index) => [`src/${index % 200}/${index}.js`, `// ${words(30)}\n`]);
  const project = scratch.project({
    name,
    milestones: Object.fromEntries(milestones),
    files: Object.fromEntries([...gates, ...code, ["planning/README.md", ""]]),
    settings: { roles: [{ name: "Backend" }, { name: "QA" }] },
    runner: { agent: { command: INSTANT_AGENT } },
  });
  return Object.assign(project, { current: `m${finished}`, open: "2.1" });
}
