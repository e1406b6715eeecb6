import { type ConversationAddress, type DescribedUsage, keyOf } from "./protocol";

/** Holds the latest usage of each conversation, and knows which one the meter shows. */
export class ConversationTracker {
  readonly usages = new Map<string, DescribedUsage>();
  /** The conversation of the agent in the active terminal. */
  inTerminal: ConversationAddress | undefined;

  constructor(public chosen: ConversationAddress | undefined) {}

  /** Last active first. A chain of forks appears once, as the conversation in which the work went on. */
  get all(): DescribedUsage[] {
    return [...this.usages.values()].filter((usage) => !usage.continuedIn).sort((a, b) => b.lastActive - a.lastActive);
  }

  get current(): DescribedUsage | undefined {
    return this.headOf(this.chosen) ?? this.headOf(this.inTerminal) ?? this.all[0];
  }

  /** True if jobs are running, in any conversation, and the user asked for all of them. */
  get hasOnlyManualJobs(): boolean {
    const triggers = [...this.usages.values()].flatMap(({ description }) => description.jobs);
    return triggers.length > 0 && !triggers.includes("auto");
  }

  labelOf(address: ConversationAddress): string {
    return this.usages.get(keyOf(address))?.description.label ?? address.conversation;
  }

  headOf(address: ConversationAddress | undefined): DescribedUsage | undefined {
    const usage = address && this.usages.get(keyOf(address));
    const head = usage?.continuedIn && this.usages.get(keyOf({ ...usage, conversation: usage.continuedIn }));
    return head || usage;
  }
}
