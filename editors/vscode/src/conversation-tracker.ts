import { type ConversationAddress, type JobStatus, keyOf, type Usage } from "./protocol";

/** Holds the latest usage and the running jobs of each conversation, and knows which one the meter shows. */
export class ConversationTracker {
  private readonly usages = new Map<string, Usage>();
  private readonly jobs = new Map<string, Map<JobStatus["kind"], JobStatus["trigger"]>>();
  private chosenKey: string | undefined;

  constructor(private readonly onChange: () => void) {}

  /** Last active first. */
  get all(): Usage[] {
    return [...this.usages.values()].sort((a, b) => b.lastActive - a.lastActive);
  }

  get current(): Usage | undefined {
    return this.usages.get(this.chosenKey ?? "") ?? this.all[0];
  }

  get isChosen(): boolean {
    return this.usages.has(this.chosenKey ?? "");
  }

  get(address: ConversationAddress): Usage | undefined {
    return this.usages.get(keyOf(address));
  }

  /** A first pass that runs ahead of time (`prefire`) does not count, because nobody waits for it. */
  isCompacting(address: ConversationAddress): boolean {
    return [...(this.jobs.get(keyOf(address))?.keys() ?? [])].some((kind) => kind !== "prefire");
  }

  /** True if jobs are running, in any conversation, and the user asked for all of them. */
  get hasOnlyManualJobs(): boolean {
    const triggers = [...this.jobs.values()].flatMap((triggerByKind) => [...triggerByKind.values()]);
    return triggers.length > 0 && triggers.every((trigger) => trigger === "manual");
  }

  choose(address: ConversationAddress | undefined): void {
    this.chosenKey = address && keyOf(address);
    this.onChange();
  }

  update(usage: Usage): void {
    this.usages.set(keyOf(usage), usage);
    this.onChange();
  }

  updateJob(status: JobStatus): void {
    const triggerByKind = this.jobs.get(keyOf(status)) ?? new Map<JobStatus["kind"], JobStatus["trigger"]>();
    if (status.state === "started") triggerByKind.set(status.kind, status.trigger);
    else triggerByKind.delete(status.kind);
    this.jobs.set(keyOf(status), triggerByKind);
    this.onChange();
  }

  remove(address: ConversationAddress): void {
    this.usages.delete(keyOf(address));
    this.jobs.delete(keyOf(address));
    this.onChange();
  }

  /** Keeps the user's choice of conversation, so that it survives a restart of the server. */
  clear(): void {
    this.usages.clear();
    this.jobs.clear();
    this.onChange();
  }
}
