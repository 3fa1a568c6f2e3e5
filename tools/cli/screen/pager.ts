import { spawn } from "node:child_process";

const NOT_RUNNABLE = [126, 127];

/** Shows text in a pager, which is a shell command, until the person leaves it. Says whether it could be run. */
export async function page(pager: string, text: string): Promise<boolean> {
  // As git sets it: colours pass, and text that fits the screen is simply printed.
  const env = { LESS: "FRX", LV: "-c", ...process.env };
  const child = spawn("sh", ["-c", pager], { env, stdio: ["pipe", "inherit", "inherit"] });
  // Ctrl-C is the pager's to handle. Were ops to exit first, the shell and the pager would share the terminal.
  const ignore = (): void => {};
  process.on("SIGINT", ignore);
  child.stdin.on("error", ignore).end(text);
  const code = await new Promise<number | null>((resolve) =>
    child.on("error", () => resolve(127)).on("close", resolve)
  );
  process.off("SIGINT", ignore);
  return !NOT_RUNNABLE.includes(code ?? 0);
}
