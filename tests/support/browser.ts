// Debian's Chromium, and a board for it to look at.
import assert from "node:assert/strict";
import process from "node:process";
import { findProgram } from "../../src/system/find_program.ts";
import { scenario, until } from "./scratch.ts";

const CHROMIUM = findProgram("chromium");
const NO_NETWORK = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export async function startBoard(project, flags = [], options = {}) {
  const started = project.start(["board", ...flags], options);
  await until(() => started.stdout.includes("\n") || started.stderr.includes("error"));
  assert.match(started.stdout, /^http:/, started.stderr);
  return { ...started, url: started.stdout.trim() };
}

/** Starts a board, and opens it at a route such as `hito=a&view=review`. */
export async function visitBoard(page, project, route = "", flags = []) {
  const board = await startBoard(project, flags);
  await page.goto(`${board.url}#/${route}`);
  return board;
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });

/** Opens a dialog by its button, and gives it. */
export async function openDialog(page, name, within = page) {
  await button(within, name).press("Enter");
  await page.getByRole("dialog").waitFor();
  return page.getByRole("dialog");
}

export async function launchBrowser(scratch) {
  const { chromium } = await import("playwright-core");
  return chromium.launch({ executablePath: CHROMIUM, args: NO_NETWORK, env: scratch.env });
}

/** A scenario with a page, which fails on any script error, broken policy or request to another address. */
export function browserScenario(name, body, options = {}) {
  const ignore = !CHROMIUM && process.env.CI !== "true";
  scenario(ignore ? `${name} (skipped: there is no chromium on PATH)` : name, async (scratch) => {
    assert.ok(CHROMIUM, "there is no chromium on PATH; .ci/install-browser installs it");
    const browser = await launchBrowser(scratch);
    try {
      const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"] });
      // Most of a test would go in waiting for the page's next look, so its timers run five times as fast.
      await page.addInitScript(() => {
        const { setTimeout } = globalThis;
        globalThis.setTimeout = (callback, delay = 0) => setTimeout(callback, delay / 5);
      });
      const problems = [];
      page.setDefaultTimeout(60_000);
      page.on("pageerror", (error) => problems.push(error.message));
      page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && problems.push(message.text()));
      page.on("request", (request) => request.url().startsWith("http://127.0.0.1:") || problems.push(request.url()));
      await body(scratch, page).catch(async (error) => {
        const shown = await page.locator("body").innerText().catch(() => "");
        throw new Error([error.message, ...problems, `The page says:\n${shown.slice(0, 3000)}`].join("\n"), {
          cause: error,
        });
      });
      assert.deepEqual(problems, []);
    } finally {
      await browser.close();
    }
  }, { ignore: ignore || options.ignore });
}
