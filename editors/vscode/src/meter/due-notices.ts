import { keyOf, type Usage } from "../protocol";

/** Only recently active conversations are announced. Otherwise an old, full one would be announced at every start. */
const RECENT_MS = 3_600_000;

/** Decides when to announce that compaction is due: once, and again only after usage drops below the warning level. */
export class DueNotices {
  private readonly announced = new Set<string>();

  resetIfBelowWarning(usage: Usage): void {
    if (usage.level === "ok") this.announced.delete(keyOf(usage));
  }

  /** True if the notice should be shown now. The conversation then counts as announced. */
  takeNotice(usage: Usage, now = Date.now()): boolean {
    const isNew = usage.shouldCompact && now - usage.lastActive < RECENT_MS && !this.announced.has(keyOf(usage));
    if (isNew) this.announced.add(keyOf(usage));
    return isNew && !usage.pendingFork;
  }
}
