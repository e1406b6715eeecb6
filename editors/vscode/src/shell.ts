import { win32 } from "node:path";

/** Quotes the arguments, so that `shell` passes them on unchanged. */
export function commandLine(args: string[], shell: string): string {
  // Quoting cannot protect a control character, because the terminal acts on it before the shell sees it.
  if (args.some((arg) => /\p{Cc}/u.test(arg))) {
    throw new Error("The resume command holds a control character, so it cannot be typed into a terminal.");
  }
  const quote = quoteFunctionFor(win32.parse(shell).name.toLowerCase());
  return args.map((arg) => (/^[\w./:-]+$/.test(arg) ? arg : quote(arg))).join(" ");
}

function quoteFunctionFor(shell: string): (arg: string) => string {
  switch (shell) {
    case "pwsh":
    case "powershell":
      return (arg) => `'${arg.replace(/['‘’‚‛]/g, "$&$&")}'`;
    case "cmd":
      return (arg) => `"${arg.replaceAll('"', '""').replaceAll("%", '"^%"')}"`;
    default:
      // fish treats a backslash as an escape even in single quotes, so backslashes are written outside the quotes.
      return (arg) => `'${arg.replace(/['\\]/g, "'\\$&'")}'`;
  }
}
