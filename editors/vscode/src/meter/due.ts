import { keyOf, type Usage } from "../protocol";

/** A conversation left full yesterday is no news when a window opens. */
const RECENT_MS = 3_600_000;

/** Says once that a conversation is due, and again only after it has had room to spare. */
export class DueNotices {
  private readonly told = new Set<string>();

  rearm(usage: Usage): void {
    if (usage.level === "ok") this.told.delete(keyOf(usage));
  }

  take(usage: Usage, now = Date.now()): boolean {
    const isNews = usage.shouldCompact && now - usage.lastActive < RECENT_MS && !this.told.has(keyOf(usage));
    if (isNews) this.told.add(keyOf(usage));
    return isNews && !usage.pendingFork;
  }
}
