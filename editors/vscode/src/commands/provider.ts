// Commands that choose the model that writes the summaries, and store its API key.

import * as vscode from "vscode";
import { userSetting } from "../configuration";
import { formatTokens } from "../format";
import { qualifiedName } from "../language-models/pick";
import { openSettings, showInfo, showInStatusBar } from "../notify";
import { keyDestination, providerOf } from "../server/settings";
import { plainLine } from "../text";
import { separator } from "./picker";

const openProviderSettings = (): Thenable<unknown> => openSettings("@ext:compaction-ls.compaction-ls provider");

export async function chooseModel(): Promise<void> {
  const models = await vscode.lm.selectChatModels();
  const items: (vscode.QuickPickItem & { run?: () => Thenable<unknown> })[] = [
    { label: "Built In", description: "No model and no network", run: () => saveProvider("builtin") },
    separator("models in VS Code"),
    ...models.map((model) => ({
      label: plainLine(model.name),
      description: plainLine(`${model.vendor} · ${formatTokens(model.maxInputTokens)} tokens`),
      run: () => saveProvider("editor", qualifiedName(model)),
    })),
    separator(""),
    {
      label: "An API…",
      description: "OpenAI, Anthropic, Gemini, Ollama or a compatible server",
      run: openProviderSettings,
    },
  ];
  const options = { title: "Choose Summary Model", placeHolder: "A model is sent the conversation that it summarises" };
  await (await vscode.window.showQuickPick(items, options))?.run?.();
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

async function saveProvider(api: string, model?: string): Promise<void> {
  const settings = vscode.workspace.getConfiguration("compaction");
  await settings.update("compactModel", model, vscode.ConfigurationTarget.Global);
  await settings.update("provider.api", api, vscode.ConfigurationTarget.Global);
  showInStatusBar(`Summary model: ${model ?? "built in"}`);
}
