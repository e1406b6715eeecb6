import * as vscode from "vscode";
import type { Controller } from "../controller";
import { formatTokens, formatUsage, PHASE_LABELS, titleOf } from "../format";
import { commandAction } from "../notify";
import { addressOf, type Usage } from "../protocol";
import { plainLine } from "../text";
import { separator } from "./picker";

type MenuEntry = vscode.QuickPickItem & { name?: string };

/** Shows the menu that a click on the meter opens. */
export async function showMenu({ conversations, server }: Controller): Promise<void> {
  const usage = conversations.current;
  const reasonForNoUsage = server.health.state === "failed" ? "The server is not running" : "No conversation yet";
  const entries: MenuEntry[] = [
    ...(usage ? entriesFor(usage) : []),
    separator("extension"),
    { name: "chooseModel", label: "$(sparkle) Choose Summary Model…" },
    { name: "openSettings", label: "$(gear) Open Settings" },
    { name: "showLog", label: "$(output) Show Log" },
    { name: "restart", label: "$(debug-restart) Restart Server" },
  ];
  const choice = await vscode.window.showQuickPick(entries, {
    title: usage ? plainLine(titleOf(usage), 70) : "Compaction",
    placeHolder: usage ? `${usage.percent}% full · ${formatUsage(usage)}` : reasonForNoUsage,
  });
  // Another conversation may have become the last active one while the menu was open.
  if (choice?.name) await commandAction(choice.name, usage && addressOf(usage))();
}

function entriesFor({ pendingFork, reclaimableTokens, phase, contextWindow, windowSource }: Usage): MenuEntry[] {
  const frees = reclaimableTokens > 0 ? `, frees ${formatTokens(reclaimableTokens)} tokens` : "";
  return [
    ...(pendingFork
      ? [
          {
            name: "resume",
            label: "$(repo-forked) Resume Fork",
            description: `${formatTokens(pendingFork.tokensAfter)} tokens`,
          },
        ]
      : []),
    { name: "compactNow", label: "$(fold) Compact", description: "Replace the older history with a summary" },
    { name: "compactWithInstructions", label: "$(comment) Compact with Instructions…" },
    { name: "preview", label: "$(eye) Preview Summary", description: "Read and edit it first" },
    { name: "microcompactNow", label: "$(clear-all) Microcompact", description: `Clear old tool results${frees}` },
    { name: "undoLast", label: "$(discard) Undo Compaction" },
    separator("keep and find"),
    { name: "managePins", label: "$(pinned) Manage Pins…" },
    { name: "recall", label: "$(search) Recall…" },
    { name: "browseSummaries", label: "$(history) Browse Earlier Summaries…" },
    { name: "openMemory", label: "$(notebook) Open Memory File" },
    separator("conversation"),
    { name: "chooseConversation", label: "$(comment-discussion) Choose Conversation…" },
    { name: "setPhase", label: "$(milestone) Set Phase…", description: PHASE_LABELS[phase] },
    {
      name: "setWindow",
      label: "$(symbol-ruler) Set Context Window Size…",
      description: `${formatTokens(contextWindow)}, ${windowSource}`,
    },
  ];
}
