import * as vscode from "vscode";
import { plainLine } from "../text";

export interface Choice<Item> {
  item: Item;
  /** True if the user pressed the item's button rather than the item itself. */
  isButton: boolean;
}

/** Shows a list until the user takes an item, presses its button or leaves. */
export function pickItemOrButton<Item extends vscode.QuickPickItem>(
  title: string,
  placeholder: string,
  items: Item[],
): Promise<Choice<Item> | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), {
    title: plainLine(title),
    placeholder,
    items,
    matchOnDescription: true,
  });
  return new Promise((resolve) => {
    const finish = (choice?: Choice<Item>): void => {
      resolve(choice);
      picker.dispose();
    };
    picker.onDidAccept(() => {
      const [item] = picker.selectedItems;
      if (item) finish({ item, isButton: false });
    });
    picker.onDidTriggerItemButton(({ item }) => {
      finish({ item, isButton: true });
    });
    picker.onDidHide(() => {
      finish();
    });
    picker.show();
  });
}

export function button(icon: string, tooltip: string): vscode.QuickInputButton {
  return { iconPath: new vscode.ThemeIcon(icon), tooltip };
}

export function separator(label: string): vscode.QuickPickItem {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}

export function checkedLabel(isCurrent: boolean, text: string): string {
  return `$(${isCurrent ? "check" : "blank"}) ${plainLine(text, 200)}`;
}
