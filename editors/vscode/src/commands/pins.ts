import * as vscode from "vscode";
import type { Controller } from "../controller";
import { showInfo } from "../notify";
import type { Pin, Usage } from "../protocol";
import { plainLine } from "../text";
import { openStored } from "./documents";
import { button, pickItemOrButton } from "./picker";

export async function pin(controller: Controller, usage: Usage): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  const selected = editor?.selections.map((selection) => editor.document.getText(selection)).join("\n");
  await addPin(controller, usage, selected?.trim() ? selected : await askForText());
}

export async function managePins(controller: Controller, usage: Usage): Promise<void> {
  const { pins } = await controller.server.ask("conversation/update", usage);
  const items: (vscode.QuickPickItem & { pin?: Pin })[] = [
    ...pins.map((pin) => ({
      pin,
      label: `$(${pin.byModel ? "hubot" : "pinned"}) ${plainLine(pin.text, pin.byModel ? 60 : 200)}`,
      description: pin.byModel ? "the model's note" : undefined,
      buttons: [button("trash", "Unpin")],
    })),
    { label: "$(add) New Pin…", alwaysShow: true },
  ];
  const title = `Pins of ${controller.conversations.labelOf(usage)}`;
  const choice = await pickItemOrButton(title, "Every summary keeps them word for word", items);
  if (!choice) return;
  const chosen = choice.item.pin;
  if (!chosen) return addPin(controller, usage, await askForText());
  if (!choice.isButton) {
    await openStored(usage, "pin", chosen.id);
    return;
  }
  await controller.server.ask("conversation/unpin", usage, { id: chosen.id });
  showInfo(`Unpinned “${plainLine(chosen.text, 60)}”.`, {
    "Pin Again": () => addPin(controller, usage, chosen.text, chosen.byModel),
  });
  await managePins(controller, usage);
}

function askForText(): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "Pin Text",
    prompt: "It stays in the context word for word, through every compaction.",
    placeHolder: "Never change the public API",
    ignoreFocusOut: true,
  });
}

async function addPin({ server }: Controller, usage: Usage, text?: string, byModel?: boolean): Promise<void> {
  if (text?.trim()) await server.ask("conversation/pin", usage, { text, byModel });
}
