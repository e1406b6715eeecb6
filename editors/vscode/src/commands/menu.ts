import * as vscode from "vscode";
import { command } from "../notify";
import { targetOf, type Usage } from "../protocol";
import type { Session } from "../session";
import { plain } from "../text";
import { fullness, PHASES, titleOf, tokens } from "../wording";
import { separator } from "./picker";

type Entry = vscode.QuickPickItem & { name?: string };

/** What a click on the meter opens. */
export async function showMenu({ conversations, server }: Session): Promise<void> {
  const usage = conversations.current;
  const absence = server.health.state === "failed" ? "The server is not running" : "No conversation yet";
  const entries: Entry[] = [
    ...(usage ? entriesFor(usage) : []),
    separator("extension"),
    { name: "chooseModel", label: "$(sparkle) Choose Summary Model…" },
    { name: "openSettings", label: "$(gear) Open Settings" },
    { name: "showLog", label: "$(output) Show Log" },
    { name: "restart", label: "$(debug-restart) Restart Server" },
  ];
  const choice = await vscode.window.showQuickPick(entries, {
    title: usage ? plain(titleOf(usage), 70) : "Compaction",
    placeHolder: usage ? `${usage.percent}% full · ${fullness(usage)}` : absence,
  });
  // Another conversation may have become the last active one while the menu was open.
  if (choice?.name) await command(choice.name, usage && targetOf(usage))();
}

function entriesFor({ pendingFork, reclaimableTokens, phase, contextWindow, windowSource }: Usage): Entry[] {
  const frees = reclaimableTokens > 0 ? `, frees ${tokens(reclaimableTokens)} tokens` : "";
  return [
    ...(pendingFork
      ? [
          {
            name: "resume",
            label: "$(repo-forked) Resume Compacted Copy",
            description: `${tokens(pendingFork.tokensAfter)} tokens`,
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
    { name: "setPhase", label: "$(milestone) Set Phase…", description: PHASES[phase] },
    {
      name: "setWindow",
      label: "$(symbol-ruler) Set Context Window Size…",
      description: `${tokens(contextWindow)}, ${windowSource}`,
    },
  ];
}
