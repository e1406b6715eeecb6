import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Controller } from "../controller";
import type { RecallHit, Usage } from "../protocol";
import { errorMessage, plainLine } from "../text";
import { openMemory, openStored } from "./documents";

const TYPING_PAUSE_MS = 150;
const MESSAGE_ID = /^m\d+$/i;

interface HitRow extends vscode.QuickPickItem {
  hit?: RecallHit;
}

/** Searches all messages of the conversation while the user types. */
export async function recall(controller: Controller, usage: Usage): Promise<void> {
  const picker = vscode.window.createQuickPick<HitRow>();
  picker.title = plainLine(`Recall from ${controller.conversations.labelOf(usage)}`);
  picker.placeholder = "Search all messages, compacted ones too, or type an id such as m41";
  let latestSearch = Promise.resolve();
  picker.onDidChangeValue((value) => {
    picker.busy = true;
    latestSearch = sleep(TYPING_PAUSE_MS).then(async () => {
      const items = picker.value === value ? await search(controller, usage, value.trim()) : [];
      if (picker.value === value) Object.assign(picker, { items, busy: false });
    });
  });
  // While a search runs, the rows are still those of the previous query. New rows also take a moment to reach
  // the window, and Enter selects none of them until then.
  const chosenRow = async (): Promise<HitRow | undefined> =>
    picker.busy ? latestSearch.then(() => picker.items[0]) : (picker.selectedItems[0] ?? picker.items[0]);
  const hit = await new Promise<RecallHit | undefined>((resolve) => {
    picker.onDidAccept(async () => {
      const row = await chosenRow();
      if (row?.hit) resolve(row.hit);
    });
    picker.onDidHide(() => {
      resolve(undefined);
    });
    picker.show();
  });
  picker.dispose();
  if (hit?.id === "memory") await openMemory(controller, usage);
  else if (hit) selectMatch(await openStored(usage, "message", hit.id), picker.value);
}

async function search({ server }: Controller, usage: Usage, query: string): Promise<HitRow[]> {
  if (query === "") return [];
  try {
    const params = MESSAGE_ID.test(query) ? { id: query.toLowerCase(), maxTokens: 100 } : { query, limit: 30 };
    const { hits } = await server.ask("conversation/recall", usage, params);
    // The excerpt is not the label, because VS Code sorts rows by how well their labels match the query.
    // That would undo the server's ranking.
    const rows = hits.map((hit) => ({
      hit,
      label: hit.id,
      description: plainLine(hit.role),
      detail: excerpt(hit.text, query),
      alwaysShow: true,
    }));
    return rows.length > 0 ? rows : [{ label: "No message matches", alwaysShow: true }];
  } catch (error) {
    return [{ label: `$(warning) ${plainLine(errorMessage(error))}`, alwaysShow: true }];
  }
}

/** A row has room for about 90 characters, so it starts shortly before the match. */
function excerpt(text: string, query: string): string {
  const start = (findMatch(text, query)?.index ?? 0) - 30;
  return plainLine(start > 0 ? `…${text.slice(start)}` : text, 200);
}

function selectMatch(editor: vscode.TextEditor, query: string): void {
  const { document } = editor;
  const match = findMatch(document.getText(), query);
  if (!match) return;
  editor.selection = new vscode.Selection(
    document.positionAt(match.index),
    document.positionAt(match.index + match[0].length),
  );
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

/** Finds the whole query in the text, or else the first of the query's words that occurs in it. */
function findMatch(text: string, query: string): RegExpExecArray | undefined {
  const literal = (term: string): RegExp => new RegExp(term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const terms = [query.trim(), ...query.trim().split(/\s+/)];
  return terms.map((term) => literal(term).exec(text)).find((match) => match !== null);
}
