import { join } from "node:path";
import * as vscode from "vscode";
import { inform, reporting } from "../notify";
import { targetOf, type Usage } from "../protocol";
import type { Session } from "../session";
import { saving } from "../wording";
import { conclude, reportProblems, run } from "./compact";
import { DRAFT_SCHEME, draftOf, Drafts } from "./drafts";

/** A summary in an editor, to change, then apply or discard. */
export class Previews {
  private readonly drafts: Drafts;

  constructor(private readonly session: Session) {
    this.drafts = new Drafts(join(session.context.globalStorageUri.fsPath, "previews"));
  }

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerFileSystemProvider(DRAFT_SCHEME, this.drafts, { isCaseSensitive: true }),
      vscode.languages.registerCodeLensProvider({ scheme: DRAFT_SCHEME }, { provideCodeLenses: lenses }),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => reporting(() => this.forget(closed))),
    ];
  }

  async open(usage: Usage): Promise<void> {
    const outcome = await run(this.session, usage, { preview: true });
    reportProblems(usage, outcome);
    const { previewId, body = "", tokensBefore, tokensAfter } = outcome;
    if (previewId === undefined) return;
    const uri = await this.drafts.create({ ...targetOf(usage), previewId, tokensBefore, tokensAfter }, body);
    await vscode.window.showTextDocument(uri, { preview: false });
  }

  /** If the server refuses, the tab stays open with the user's edits. */
  async apply(argument: unknown): Promise<void> {
    const document = await documentOf(argument);
    if (!document) return;
    const { server } = this.session;
    const draft = draftOf(document.uri);
    const body = document.getText().replaceAll("\r\n", "\n");
    const outcome = await server.ask("compaction/apply", draft, { previewId: draft.previewId, body });
    if (outcome.status === "compacted") await close(document);
    await conclude(this.session, await server.ask("conversation/usage", draft), outcome);
  }

  async discard(argument: unknown): Promise<void> {
    const document = await documentOf(argument);
    if (document) await close(document);
  }

  private async forget(closed: readonly vscode.Tab[]): Promise<void> {
    for (const uri of closed.map(draftIn)) if (uri && tabsOf(uri).length === 0) await this.drafts.delete(uri);
  }
}

function lenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
  const lens = (title: string, command: string): vscode.CodeLens =>
    new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { title, command, arguments: command ? [uri] : [] });
  return [
    lens(`$(check)\u00a0Apply (${saving(draftOf(uri))})`, "compaction.applyPreview"),
    lens("$(discard)\u00a0Discard", "compaction.discardPreview"),
    lens("Edit freely. Pins and the goal are added on apply.", ""),
  ];
}

async function documentOf(argument: unknown): Promise<vscode.TextDocument | undefined> {
  const uri = argument instanceof vscode.Uri ? argument : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme === DRAFT_SCHEME) return vscode.workspace.openTextDocument(uri);
  inform("No summary preview is in front. Run “Compaction: Preview Summary”.");
  return undefined;
}

/** Saving first keeps VS Code from asking whether to. */
async function close(document: vscode.TextDocument): Promise<void> {
  if (document.isDirty) await document.save();
  await vscode.window.tabGroups.close(tabsOf(document.uri));
}

function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter((tab) => draftIn(tab)?.authority === uri.authority);
}

function draftIn({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof vscode.TabInputText && input.uri.scheme === DRAFT_SCHEME ? input.uri : undefined;
}
