import * as vscode from "vscode";
import type { Hit, Usage } from "../protocol";
import type { Session } from "../session";
import { messageOf, plain } from "../text";
import { openMessage } from "./documents";
import { openMemory } from "./memory";
import { choiceFrom } from "./picker";

const TYPING_PAUSE_MS = 150;
const MESSAGE_ID = /^m\d+$/;

interface Row extends vscode.QuickPickItem {
  hit?: Hit;
}

/** Searches all that was ever said, as the user types. */
export async function recall(session: Session, usage: Usage): Promise<void> {
  const picker = vscode.window.createQuickPick<Row>();
  picker.title = "Recall";
  picker.placeholder = "Search all messages, compacted ones too, or type an id such as m41";
  let timer: NodeJS.Timeout | undefined;
  const refresh = async (value: string): Promise<void> => {
    const rows = await search(session, usage, value.trim());
    if (picker.value === value) Object.assign(picker, { items: rows, busy: false });
  };
  picker.onDidChangeValue((value) => {
    picker.busy = true;
    clearTimeout(timer);
    timer = setTimeout(() => void refresh(value), TYPING_PAUSE_MS);
  });
  const hit = (await choiceFrom(picker))?.item.hit;
  clearTimeout(timer);
  if (!hit) return;
  if (hit.id === "memory") await openMemory(session, usage.workspace);
  else reveal(await openMessage(usage, hit.id), picker.value);
}

async function search({ server }: Session, usage: Usage, query: string): Promise<Row[]> {
  if (query === "") return [];
  try {
    const params = MESSAGE_ID.test(query) ? { id: query, maxTokens: 100 } : { query, limit: 30 };
    const { hits } = await server.ask("conversation/recall", usage, params);
    // The text is the detail: VS Code sorts by how well labels match, and would undo the server's ranking.
    const rows = hits.map((hit) => ({
      hit,
      label: hit.id,
      description: plain(hit.role),
      detail: excerpt(hit.text, query),
      alwaysShow: true,
    }));
    return rows.length > 0 ? rows : [{ label: "No message matches", alwaysShow: true }];
  } catch (error) {
    return [{ label: `$(warning) ${plain(messageOf(error))}`, alwaysShow: true }];
  }
}

/** A row has room for about 90 characters, so it starts shortly before the match. */
function excerpt(text: string, query: string): string {
  const start = (find(text, query)?.index ?? 0) - 30;
  return plain(start > 0 ? `…${text.slice(start)}` : text, 200);
}

function reveal(editor: vscode.TextEditor, query: string): void {
  const { document } = editor;
  const match = find(document.getText(), query);
  if (!match) return;
  editor.selection = new vscode.Selection(
    document.positionAt(match.index),
    document.positionAt(match.index + match[0].length),
  );
  editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
}

/** The whole query, or else the first of its words that the text has. */
function find(text: string, query: string): RegExpExecArray | undefined {
  const literal = (term: string): RegExp => new RegExp(term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const terms = [query.trim(), ...query.trim().split(/\s+/)];
  return terms.map((term) => literal(term).exec(text)).find((match) => match !== null);
}
