export { CancellationTokenSource, ResponseError } from "vscode-jsonrpc/node";
export { binaryPath } from "./binary";
export { Client, type ClientOptions, type Method, type Params, type Result, type SettingChanges } from "./client";
export type * from "./protocol";
