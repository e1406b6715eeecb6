import * as vscode from "vscode";
import { flash, inform } from "../notify";
import type { Pin, Usage } from "../protocol";
import type { Session } from "../session";
import { plain } from "../text";
import { openPin } from "./documents";
import { button, choose } from "./picker";

export async function pin(session: Session, usage: Usage): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const selected = editor?.selections.map((selection) => editor.document.getText(selection)).join("\n");
  await add(session, usage, selected?.trim() ? selected : await askForText());
}

export async function managePins(session: Session, usage: Usage): Promise<void> {
  const { pins } = await session.server.ask("conversation/update", usage);
  const items: (vscode.QuickPickItem & { pin?: Pin })[] = [
    ...pins.map((pin) => ({ pin, label: `$(pinned) ${plain(pin.text, 200)}`, buttons: [button("trash", "Unpin")] })),
    { label: "$(add) New Pin…", alwaysShow: true },
  ];
  const choice = await choose("Pins", "Pins stay in the context word for word, through every compaction", items);
  if (!choice) return;
  const chosen = choice.item.pin;
  if (!chosen) return add(session, usage, await askForText());
  if (!choice.isButton) {
    await openPin(usage, chosen.id);
    return;
  }
  await session.server.ask("conversation/unpin", usage, { id: chosen.id });
  inform(`Unpinned “${plain(chosen.text, 60)}”.`, { "Pin Again": () => add(session, usage, chosen.text) });
  await managePins(session, usage);
}

function askForText(): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "Pin Text",
    prompt: "It stays in the context word for word, through every compaction.",
    placeHolder: "Never change the public API",
    ignoreFocusOut: true,
  });
}

async function add({ server }: Session, usage: Usage, text: string | undefined): Promise<void> {
  if (!text?.trim()) return;
  await server.ask("conversation/pin", usage, { text });
  flash(`Pinned “${plain(text, 40)}”`);
}
