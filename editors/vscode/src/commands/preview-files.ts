import { randomUUID } from "node:crypto";
import { mkdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as vscode from "vscode";
import type { ConversationAddress, SizeChange } from "../protocol";
import { SUMMARY_FOLDER } from "./documents";

export const PREVIEW_SCHEME = "compaction-preview";

/** What the query of a preview's URI holds. */
export interface PreviewQuery extends ConversationAddress, SizeChange {
  previewId: string;
}

export function previewOf(uri: vscode.Uri): PreviewQuery {
  return JSON.parse(uri.query) as PreviewQuery;
}

/**
 * Stores open previews as owner-only files, so that edits survive a reload. They have a URI scheme of their own,
 * because VS Code would keep copies of ordinary files in its local history.
 */
export class PreviewFileSystem implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  readonly readDirectory = refuse;
  readonly createDirectory = refuse;
  readonly rename = refuse;

  constructor(private readonly folder: string) {}

  async create(name: string, preview: PreviewQuery, body: string): Promise<vscode.Uri> {
    const uriParts = {
      authority: randomUUID(),
      path: `${SUMMARY_FOLDER}/${name.replace(/[/\\]/g, " ")}.md`,
      query: JSON.stringify(preview),
    };
    const uri = vscode.Uri.from({ scheme: PREVIEW_SCHEME, ...uriParts });
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await this.writeFile(uri, Buffer.from(body));
    return uri;
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const file = await stat(this.pathOf(uri)).catch(() => Promise.reject(vscode.FileSystemError.FileNotFound(uri)));
    return { type: vscode.FileType.File, ctime: file.ctimeMs, mtime: file.mtimeMs, size: file.size };
  }

  readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return readFile(this.pathOf(uri));
  }

  writeFile(uri: vscode.Uri, content: Uint8Array): Promise<void> {
    return writeFile(this.pathOf(uri), content, { mode: 0o600 });
  }

  delete(uri: vscode.Uri): Promise<void> {
    return rm(this.pathOf(uri), { force: true });
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  private pathOf(uri: vscode.Uri): string {
    return join(this.folder, `${encodeURIComponent(uri.authority)}.md`);
  }
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
