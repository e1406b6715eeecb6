import { keyOf, type Status, type Target, type Usage } from "./protocol";

/** What the server last said about each conversation, and which of them the meter shows. */
export class Conversations {
  private readonly usages = new Map<string, Usage>();
  private readonly jobs = new Map<string, Set<Status["kind"]>>();
  private chosen: string | undefined;

  constructor(private readonly changed: () => void) {}

  /** Last active first. */
  get all(): Usage[] {
    return [...this.usages.values()].sort((a, b) => b.lastActive - a.lastActive);
  }

  get current(): Usage | undefined {
    return this.usages.get(this.chosen ?? "") ?? this.all[0];
  }

  get isChosen(): boolean {
    return this.usages.has(this.chosen ?? "");
  }

  get(target: Target): Usage | undefined {
    return this.usages.get(keyOf(target));
  }

  /** Summarising ahead of time holds nobody up, so it does not count. */
  isCompacting(target: Target): boolean {
    return [...(this.jobs.get(keyOf(target)) ?? [])].some((kind) => kind !== "prefire");
  }

  choose(target: Target | undefined): void {
    this.chosen = target && keyOf(target);
    this.changed();
  }

  update(usage: Usage): void {
    this.usages.set(keyOf(usage), usage);
    this.changed();
  }

  track(status: Status): void {
    const kinds = this.jobs.get(keyOf(status)) ?? new Set();
    if (status.state === "started") kinds.add(status.kind);
    else kinds.delete(status.kind);
    this.jobs.set(keyOf(status), kinds);
    this.changed();
  }

  remove(target: Target): void {
    this.usages.delete(keyOf(target));
    this.jobs.delete(keyOf(target));
    this.changed();
  }

  /** The choice outlives a restart of the server. */
  clear(): void {
    this.usages.clear();
    this.jobs.clear();
    this.changed();
  }
}
