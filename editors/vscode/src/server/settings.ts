import manifest from "../../package.json";

/** Hands the key from SecretStorage to the server, which reads keys only from its environment. */
export const KEY_VARIABLE = "COMPACTION_LS_VSCODE_KEY";

const NOT_FORWARDED = /^(agentModelWritesSummary|serverPath|notifyWhenDue|editorModel|provider\..*)$/;

/** Gives a setting's value only if the user set it. */
export type ReadSetting = (name: string) => unknown;

export interface Provider {
  api: string;
  baseUrl?: string;
  apiKeyEnv?: string;
}

const FORWARDED_SETTINGS = manifest.contributes.configuration
  .flatMap((section) => Object.keys(section.properties))
  .map((id) => id.replace("compaction.", ""))
  .filter((name) => !NOT_FORWARDED.test(name));

/** Leaves out the settings that the user has not set in VS Code, so that their config.toml applies to those. */
export function serverSettings(read: ReadSetting, hasStoredKey: boolean): Record<string, unknown> {
  const provider = providerOf(read);
  const settings: Record<string, unknown> = {
    ...Object.fromEntries(FORWARDED_SETTINGS.map((name) => [name, read(name)])),
    compactModel: summaryModel(read),
    followTranscripts: read("followTranscripts") ?? true,
    provider: provider && hasStoredKey ? { ...provider, apiKeyEnv: KEY_VARIABLE } : provider,
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

/** VS Code's models have a setting of their own, so that none of their names is sent to an API. */
export function summaryModel(read: ReadSetting): string | undefined {
  const editorModel = providerOf(read)?.api === "editor" ? nonBlankText(read("editorModel")) : undefined;
  return editorModel ?? nonBlankText(read("compactModel"));
}

/** Returns the update for a server that has the settings `before`, or undefined if the change needs a restart. */
export function settingsChange(before: object, after: object): object | undefined {
  const unset = Object.keys(before).filter((name) => !(name in after));
  // Null resets a setting to its value in config.toml. But null switches these two off, so they need a restart.
  if (unset.includes("provider") || unset.includes("compactModel")) return undefined;
  return { ...after, ...Object.fromEntries(unset.map((name) => [name, null])) };
}

/** Returns null for the built-in summariser, and undefined if the user has chosen nothing. */
export function providerOf(read: ReadSetting): Provider | null | undefined {
  const api = nonBlankText(read("provider.api"));
  if (api === undefined || api === "default") return undefined;
  if (api === "builtin") return null;
  if (api === "editor") return { api };
  return { api, baseUrl: nonBlankText(read("provider.baseUrl")), apiKeyEnv: nonBlankText(read("provider.apiKeyEnv")) };
}

/** A key is stored under its destination, so that changing the provider never sends it elsewhere. */
export function keyDestination(provider: Provider | null | undefined): string | undefined {
  if (!provider || provider.api === "editor") return undefined;
  const { api, baseUrl } = provider;
  return baseUrl === undefined ? api : `${api} at ${URL.canParse(baseUrl) ? new URL(baseUrl).origin : baseUrl}`;
}

/** The Settings UI leaves an empty string in a field that was cleared. */
export function nonBlankText(value: unknown): string | undefined {
  return typeof value === "string" && value.trim() !== "" ? value.trim() : undefined;
}
