// Commands that choose the model that writes the summaries, and store its API key.

import * as vscode from "vscode";
import { saveSetting, userSetting } from "../configuration";
import { formatTokens } from "../format";
import { qualifiedName } from "../language-models/pick";
import { openSettings, showInfo, showInStatusBar } from "../notify";
import { keyDestination, providerOf, summaryModel } from "../server/settings";
import { plainLine } from "../text";
import { checkedLabel, separator } from "./picker";

const openProviderSettings = (): Thenable<void> => openSettings("@ext:compaction-ls.compaction-ls provider");

export async function chooseModel(): Promise<void> {
  const models = await vscode.lm.selectChatModels();
  const provider = providerOf(userSetting);
  const editorModel = provider?.api === "editor" ? summaryModel(userSetting) : undefined;
  const items: (vscode.QuickPickItem & { api?: string; model?: string })[] = [
    {
      label: checkedLabel(provider === undefined, "Default"),
      description: "As in config.toml, else built in",
      api: "default",
    },
    { label: checkedLabel(provider === null, "Built In"), description: "No model and no network", api: "builtin" },
    { label: checkedLabel(keyDestination(provider) !== undefined, "An API…"), description: "Opens its settings" },
    separator("models in VS Code"),
    ...models.map((model) => ({
      label: checkedLabel(qualifiedName(model) === editorModel, model.name),
      description: plainLine(`${model.vendor} · ${formatTokens(model.maxInputTokens)} tokens`),
      api: "editor",
      model: qualifiedName(model),
    })),
  ];
  const options = { title: "Choose Summary Model", placeHolder: "A model is sent the conversation that it summarises" };
  const choice = await vscode.window.showQuickPick(items, options);
  if (!choice) return;
  // Version 0.1 kept VS Code's model in compactModel, from where it would go to an API.
  if (editorModel === userSetting("compactModel") && items.some(({ model }) => model && model === editorModel)) {
    await saveSetting("editorModel", editorModel);
    await saveSetting("compactModel", undefined);
  }
  if (!choice.api) return openProviderSettings();
  if (choice.model) await saveSetting("editorModel", choice.model);
  await saveSetting("provider.api", choice.api);
  showInStatusBar(`Summary model: ${choice.model ?? choice.api}`);
}

export async function setApiKey(secrets: vscode.SecretStorage): Promise<void> {
  const destination = keyDestination(providerOf(userSetting));
  if (!destination) {
    showInfo("Choose the provider's API first. A key is stored for one provider and address.", {
      "Open Settings": openProviderSettings,
    });
    return;
  }
  const key = await vscode.window.showInputBox({
    title: `API Key for ${destination}`,
    prompt: "It is kept in VS Code's secret storage. Leave it empty to remove the stored key.",
    password: true,
    ignoreFocusOut: true,
  });
  if (key === undefined) return;
  await (key.trim() ? secrets.store(destination, key.trim()) : secrets.delete(destination));
  showInStatusBar(key.trim() ? "The key is stored" : "The key is removed");
}
