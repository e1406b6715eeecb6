import * as vscode from "vscode";
import manifest from "../../package.json";
import { type MeterState, meterView } from "./view";

export class StatusBarMeter implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("meter", vscode.StatusBarAlignment.Right, 99);
  private lastViewJson = "";

  constructor() {
    this.item.name = "Context Meter";
    this.item.command = "compaction.showMenu";
  }

  render(state: MeterState): void {
    const view = meterView(state);
    // Assigning the same tooltip again would redraw a hover that the user is reading.
    if (JSON.stringify(view) === this.lastViewJson) return;
    this.lastViewJson = JSON.stringify(view);
    const tooltip = new vscode.MarkdownString(view.tooltip, true);
    tooltip.supportHtml = true;
    tooltip.isTrusted = { enabledCommands: manifest.contributes.commands.map(({ command }) => command) };
    this.item.tooltip = tooltip;
    this.item.text = view.text;
    this.item.accessibilityInformation = { label: view.label, role: "button" };
    this.item.backgroundColor = view.background && new vscode.ThemeColor(`statusBarItem.${view.background}Background`);
    this.item.show();
    void vscode.commands.executeCommand("setContext", "compaction.hasConversation", state.usage !== undefined);
    // This key means that a fork is pending. Its name stays, because users' key bindings may test it.
    void vscode.commands.executeCommand("setContext", "compaction.hasCopy", Boolean(state.usage?.pendingFork));
  }

  dispose(): void {
    this.item.dispose();
  }
}
