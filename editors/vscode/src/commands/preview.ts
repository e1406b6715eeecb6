import { join } from "node:path";
import * as vscode from "vscode";
import type { Controller } from "../controller";
import { formatSizeChange } from "../format";
import { reportErrors, showInfo } from "../notify";
import { addressOf, type Usage } from "../protocol";
import { reportOutcome, reportWarningsAndSkip, runWithProgress } from "./compact";
import { PREVIEW_SCHEME, PreviewFileSystem, previewOf } from "./preview-files";

/** Opens summaries in editor tabs, where the user can change them and then apply or discard them. */
export class PreviewEditors {
  private readonly files: PreviewFileSystem;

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
    const outcome = await runWithProgress(this.controller, usage, { preview: true });
    reportWarningsAndSkip(usage, outcome);
    const { previewId, body = "", tokensBefore, tokensAfter } = outcome;
    if (previewId === undefined) return;
    const uri = await this.files.create({ ...addressOf(usage), previewId, tokensBefore, tokensAfter }, body);
    await vscode.window.showTextDocument(uri, { preview: false });
  }

  /** If the server refuses, the tab stays open with the user's edits. */
  async apply(argument: unknown): Promise<void> {
    const document = await previewDocument(argument);
    if (!document) return;
    const { server } = this.controller;
    const preview = previewOf(document.uri);
    const body = document.getText().replaceAll("\r\n", "\n");
    const outcome = await server.conversationRequest("compaction/apply", preview, {
      previewId: preview.previewId,
      body,
    });
    if (outcome.status === "compacted") await close(document);
    await reportOutcome(this.controller, await server.conversationRequest("conversation/usage", preview), outcome);
  }

  async discard(argument: unknown): Promise<void> {
    const document = await previewDocument(argument);
    if (document) await close(document);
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

async function previewDocument(argument: unknown): Promise<vscode.TextDocument | undefined> {
  const uri = argument instanceof vscode.Uri ? argument : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme === PREVIEW_SCHEME) return vscode.workspace.openTextDocument(uri);
  showInfo("No summary preview is in front. Run “Compaction: Preview Summary”.");
  return undefined;
}

/** The document is saved first, so that VS Code does not ask whether to save it. */
async function close(document: vscode.TextDocument): Promise<void> {
  if (document.isDirty) await document.save();
  await vscode.window.tabGroups.close(tabsOf(document.uri));
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter((tab) => previewUriOf(tab)?.authority === uri.authority);
}

function previewUriOf({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof vscode.TabInputText && input.uri.scheme === PREVIEW_SCHEME ? input.uri : undefined;
}
