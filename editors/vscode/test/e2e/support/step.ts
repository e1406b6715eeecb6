import type { Workbench } from "./workbench";

export type Step = (name: string, body: (vscode: Workbench) => Promise<void> | void) => void;
