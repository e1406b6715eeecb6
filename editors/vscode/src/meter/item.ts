import * as vscode from "vscode";
import { LINKED } from "./details";
import { type MeterState, meterView } from "./view";

export class Meter implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("meter", vscode.StatusBarAlignment.Right, 99);
  private shown = "";

  constructor() {
    this.item.name = "Context Meter";
    this.item.command = "compaction.showMenu";
  }

  render(state: MeterState): void {
    const view = meterView(state);
    // Assigning the same tooltip again would redraw a hover that the user is reading.
    if (JSON.stringify(view) === this.shown) return;
    this.shown = JSON.stringify(view);
    const tooltip = new vscode.MarkdownString(view.tooltip, true);
    tooltip.supportHtml = true;
    tooltip.isTrusted = { enabledCommands: LINKED.map((name) => `compaction.${name}`) };
    this.item.tooltip = tooltip;
    this.item.text = view.text;
    this.item.accessibilityInformation = { label: view.label, role: "button" };
    this.item.backgroundColor = view.background && new vscode.ThemeColor(`statusBarItem.${view.background}Background`);
    this.item.show();
    void vscode.commands.executeCommand("setContext", "compaction.hasConversation", state.usage !== undefined);
    void vscode.commands.executeCommand("setContext", "compaction.hasCopy", Boolean(state.usage?.pendingFork));
  }

  dispose(): void {
    this.item.dispose();
  }
}
