import { remoteFailure } from "../../git/contact.ts";
import { type Git, isAncestor } from "../../git/git.ts";
import { FRUITLESS_TRIES, push, type RefUpdate } from "../../git/remote.ts";
import { Draft } from "../../plan/draft.ts";
import { awakeNow } from "../../system/clock.ts";
import { sleep } from "../../system/sleep.ts";
import { OpsError, restated } from "../../text/errors.ts";
import type { SettingsBlocks } from "../add_settings.ts";
import { saveFiles } from "../save_files.ts";
import { type Change, type ChangeOptions, RefMoved, type Unanswered } from "../store.ts";
import { foundingFiles } from "./central.ts";
import { outgoing, type Publishing } from "./outgoing.ts";
import type { overlay } from "./overlay.ts";
import { buildCommit, signatures } from "./publish.ts";
import { isSharedPath } from "./remote_files.ts";
import type { SeenTip } from "./shared_branch.ts";
import type { SharedStore } from "./shared_store.ts";
import { writeBack } from "./write_back.ts";

const DEADLINE_MS = 120_000;

const FETCH_TRIES = 3;

export interface PushOptions extends Publishing {
  prefer?: Parameters<typeof overlay>[2];
  /** Added to the settings on the branch, where a central store has them. */
  settings?: SettingsBlocks;
}

/** Applies a change to the branch's tip and pushes it, and on losing applies it again to the new tip. */
export async function pushChange<T>(
  store: SharedStore,
  change: Change<T>,
  options: ChangeOptions<T> & PushOptions,
): Promise<{ result: T; draft: Draft }> {
  const { branch } = store;
  const deadline = awakeNow() + DEADLINE_MS;
  const signing = signatures(branch.git);
  // The push succeeds only if the last tip seen is still the tip, so the usual change needs no fetch.
  const { unanswered = [] } = options;
  const remembered = branch.isNamed && !options.beforeSaving && unanswered.length === 0
    ? await branch.lastSeen()
    : undefined;
  let seen = remembered ?? await fetchPatiently(store);
  let [races, fruitless, hasLostRace] = [0, 0, false];
  // After a wait, other commands may have written the files, so they are brought up to date as after a fetch.
  const late = await arrived(branch.git, unanswered, seen);
  if (late) {
    await writeBack(branch, { view: await store.view(seen), seen }, {
      published: new Map(),
      wanted: (path) => late.draft.writes.has(path),
    });
    return late;
  }

  for (;;) {
    const isFresh = seen !== remembered;
    const view = await store.view(seen, options.prefer);
    const draft = Object.assign(new Draft(view, new Date()), { hasLostRace });
    let result: T;
    try {
      result = change(draft);
    } catch (error) {
      if (isFresh) throw error;
      seen = await fetchPatiently(store);
      continue;
    }
    const published = outgoing(view, draft, options);
    const finish = async (now: SeenTip) => {
      saveFiles(branch.location, new Map([...draft.writes].filter(([path]) => !isSharedPath(path))), view.disk);
      if (published.size > 0 || options.prefer) {
        await writeBack(branch, { view, seen: now }, { published, isTyped: options.isTyped });
      }
      return { result, draft };
    };
    // An answer that changes nothing proves nothing about an old tip.
    if (!isFresh && ![...draft.writes.keys()].some((path) => published.has(path))) {
      seen = await fetchPatiently(store);
      continue;
    }
    await options.beforeSaving?.(result);
    const founding = published.size > 0 || options.publishes ? await foundingFiles(branch, seen, options.settings) : [];
    if (published.size + founding.length === 0) return finish(seen);

    const files = [...published].map(([path, text]): [string, string | null] => [branch.pathOf(path), text]);
    files.push(...founding);
    const { summary } = options;
    const commit = await buildCommit(branch.git, { parent: seen.tip, summary, signatures: await signing, files }, {
      ...store.commitRules,
      stateFolder: branch.location.stateFolder,
    });
    const ref = `refs/heads/${seen.branch}`;
    const others = draft.writes.size > 0 ? options.alsoPush ?? [] : [];
    const outcome = await push(branch.git, [{ ref, to: commit, from: seen.tip }, ...others]);
    if (outcome.kind === "pushed") return finish(branch.note(seen.branch, commit));
    if (outcome.kind === "refused") throw refusal(branch.git, seen, outcome, others);
    if (outcome.kind === "unknown") {
      unanswered.push({
        commit,
        result,
        draft,
        finish: () => finish({ ...seen, tip: commit }),
      });
    }

    if (isFresh) await sleep(Math.random() * Math.min(40 * 2 ** ++races, 1500));
    const earlier = seen;
    seen = await fetchPatiently(store, unanswered.length > 0 ? options.summary : undefined);
    const sent = await arrived(branch.git, unanswered, seen);
    if (sent) return sent.finish();
    if (outcome.kind === "raced" && outcome.behind.some((behind) => behind !== ref)) throw new RefMoved();
    hasLostRace ||= isFresh;
    fruitless = seen.tip === earlier.tip ? fruitless + 1 : 0;
    if (fruitless >= FRUITLESS_TRIES) throw refusal(branch.git, seen, outcome, others);
    if (awakeNow() > deadline) {
      throw new OpsError(`cannot ${options.summary}: others kept pushing to ${seen.branch} first`, {
        "to go on": "run this again",
      });
    }
  }
}

async function arrived<T>(
  git: Git,
  sent: readonly Unanswered<T>[],
  { tip }: SeenTip,
): Promise<Unanswered<T> | undefined> {
  for (const one of sent) if (await isAncestor(git, one.commit, tip)) return one;
  return undefined;
}

/** `doubt` names a change whose push had no answer. */
async function fetchPatiently(store: SharedStore, doubt?: string): Promise<SeenTip> {
  for (let tries = 1;; tries++) {
    try {
      return await store.fetch();
    } catch (error) {
      if (tries < FETCH_TRIES) await sleep(100 * tries);
      else if (!doubt) throw error;
      else {
        const note = `if the connection broke halfway, \`${doubt}\` may have arrived; look before you repeat it`;
        throw restated(error, "", { note });
      }
    }
  }
}

function refusal(git: Git, { branch }: SeenTip, { cause }: { cause: string }, others: readonly RefUpdate[]): OpsError {
  const also = others.map(({ ref }) => `${ref.replace("refs/heads/", "")} and `).join("");
  return remoteFailure(
    git,
    `push ${also}the plan to ${git.remote}${also ? "" : `/${branch}`}, so nothing was changed`,
    cause,
  );
}
