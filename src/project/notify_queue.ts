const queue: ((isHurried: boolean) => Promise<boolean>)[] = [];
let sending: Promise<void> | undefined;

/** Sends in order and in the background. `send` says whether its notifier ended within its turn. */
export function enqueue(send: (isHurried: boolean) => Promise<boolean>): void {
  queue.push(send);
  sending ??= sendAll();
}

/** Settles once every notifier has been started, after which ops may exit. */
export async function notificationsSent(): Promise<void> {
  await sending;
}

async function sendAll(): Promise<void> {
  // Behind a slow notifier the rest start at once, so that ops can exit.
  for (let send, isHurried = false; (send = queue.shift());) {
    // Not even a notifier that can't be started, for want of processes, may end a run.
    const hasEnded: boolean = await send(isHurried).catch(() => true);
    isHurried ||= !hasEnded;
  }
  sending = undefined;
}
