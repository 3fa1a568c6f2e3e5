import * as z from "zod/mini";
import type { RefUpdate } from "../../src/git/remote.ts";
import { outlasting } from "../../src/project/project.ts";
import { RemoteState, StateRefused } from "../../src/store/shared/remote_state.ts";
import type { Host } from "../../src/workspace/host.ts";

const barredSchema = z.object({ tokens: z.optional(z.array(z.string())) });

/**
 * The claims that may no longer land on a line, at a ref beside it. A central plan is in another repository, so its lock
 * can't stop a push of code that is on its way. This ref can: each such push moves it too, from where it was last read.
 * It is never deleted, or a push that found it absent would pass again.
 */
export class Fence {
  readonly #project: Host["project"];
  readonly #state: RemoteState<z.infer<typeof barredSchema>>;

  /** For a line that is pushed. Where the plan goes in the same push, that is its fence. */
  static of(project: Host["project"], line: string): Fence | undefined {
    return project.store.isShared && !project.store.carriesCode ? new Fence(project, line) : undefined;
  }

  constructor(project: Host["project"], line: string) {
    this.#project = project;
    this.#state = new RemoteState(project, `fences/${line}`, { schema: barredSchema, empty: {}, isEmpty: () => false });
  }

  /** What a claim's push must carry. Ask before the plan is read, since a claim is barred only until it is freed there. */
  async passFor(token: string): Promise<{ isBarred?: boolean; updates?: RefUpdate[] }> {
    await outlasting(this.#project, () => this.#state.fetch());
    if (!this.#state.value.tokens && !await this.#update((tokens) => tokens)) return {};
    return { isBarred: this.#state.value.tokens?.includes(token), updates: [await this.#state.unchangedUpdate()] };
  }

  /** Once this returns, the code of these claims is on the line or never will be. */
  async bar(claims: readonly string[]): Promise<void> {
    await this.#update((tokens) => [...new Set([...tokens, ...claims])]);
  }

  /** Call it once the plan no longer has these claims. */
  async forget(claims: readonly string[]): Promise<void> {
    await this.#update((tokens) => tokens.filter((token) => !claims.includes(token)));
  }

  async #update(change: (tokens: string[]) => string[]): Promise<boolean> {
    try {
      await outlasting(this.#project, () => this.#state.update(({ tokens = [] }) => ({ tokens: change(tokens) })));
      return true;
    } catch (error) {
      if (!(error instanceof StateRefused)) throw error;
      this.#project.warn(`the remote takes no fence, so a push may outlast its lease: ${error.details.cause}`);
      return false;
    }
  }
}
