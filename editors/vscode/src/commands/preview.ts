import { join } from "node:path";
import * as vscode from "vscode";
import type { Controller } from "../controller";
import { formatSizeChange } from "../format";
import { reportErrors } from "../notify";
import { addressOf, type Usage } from "../protocol";
import { plainLine } from "../text";
import { compact } from "./compact";
import { PREVIEW_SCHEME, PreviewFileSystem, previewOf } from "./preview-files";

/** Opens summaries in editor tabs, where the user can change them and then apply or discard them. */
export class PreviewEditors {
  private readonly files: PreviewFileSystem;
  private readonly applied = new Set<string>();

  constructor(private readonly controller: Controller) {
    this.files = new PreviewFileSystem(join(controller.context.globalStorageUri.fsPath, "previews"));
  }

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerFileSystemProvider(PREVIEW_SCHEME, this.files, { isCaseSensitive: true }),
      vscode.languages.registerCodeLensProvider({ scheme: PREVIEW_SCHEME }, { provideCodeLenses: codeLenses }),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => reportErrors(() => this.deleteFilesOf(closed))),
    ];
  }

  async open(usage: Usage): Promise<void> {
    const {
      previewId,
      body = "",
      tokensBefore,
      tokensAfter,
    } = await compact(this.controller, usage, { preview: true });
    if (previewId === undefined) return;
    const name = plainLine(`Preview ${previewId} of ${this.controller.conversations.labelOf(usage)}`);
    const uri = await this.files.create(name, { ...addressOf(usage), previewId, tokensBefore, tokensAfter }, body);
    await vscode.window.showTextDocument(uri, { preview: false });
  }

  /** If the server refuses, the tab stays open with the user's edits. The second click of a double click does nothing. */
  async apply(argument: unknown): Promise<void> {
    const uri = previewInFront(argument);
    if (this.applied.has(uri.authority)) return;
    this.applied.add(uri.authority);
    const preview = previewOf(uri);
    await reportErrors(async () => {
      const params = { previewId: preview.previewId, body: (await vscode.workspace.openTextDocument(uri)).getText() };
      const { status } = await this.controller.server.ask("compaction/apply", preview, { ...params, inAgent: true });
      if (status !== "skipped") await close(uri);
    }, this.controller.conversations.labelOf(preview));
    if (tabsOf(uri).length > 0) this.applied.delete(uri.authority);
  }

  discard(argument: unknown): Promise<void> {
    return close(previewInFront(argument));
  }

  private async deleteFilesOf(closed: readonly vscode.Tab[]): Promise<void> {
    for (const uri of closed.map(previewUriOf)) if (uri && tabsOf(uri).length === 0) await this.files.delete(uri);
  }
}

function codeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
  const lens = (title: string, command: string): vscode.CodeLens =>
    new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { title, command, arguments: command ? [uri] : [] });
  return [
    lens(`$(check)\u00a0Apply (${formatSizeChange(previewOf(uri))})`, "compaction.applyPreview"),
    lens("$(discard)\u00a0Discard", "compaction.discardPreview"),
    lens("Edit freely. Pins and the goal are added on apply.", ""),
  ];
}

function previewInFront(argument: unknown): vscode.Uri {
  const uri = argument instanceof vscode.Uri ? argument : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme === PREVIEW_SCHEME) return uri;
  throw new Error("No summary preview is in front. Run “Compaction: Preview Summary”.");
}

/** The document is saved first, so that VS Code does not ask whether to save it. */
async function close(uri: vscode.Uri): Promise<void> {
  await vscode.workspace.save(uri);
  await vscode.window.tabGroups.close(tabsOf(uri));
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter((tab) => previewUriOf(tab)?.authority === uri.authority);
}

function previewUriOf({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof vscode.TabInputText && input.uri.scheme === PREVIEW_SCHEME ? input.uri : undefined;
}
