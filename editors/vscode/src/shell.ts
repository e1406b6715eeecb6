import { win32 } from "node:path";

/** The line that makes `shell` run exactly these arguments. */
export function commandLine(args: string[], shell: string): string {
  // A terminal acts on control characters before any quoting counts.
  if (args.some((arg) => /\p{Cc}/u.test(arg))) {
    throw new Error("The resume command holds a control character, so it cannot be typed into a terminal.");
  }
  const quote = quoter(win32.parse(shell).name.toLowerCase());
  return args.map((arg) => (/^[\w./:-]+$/.test(arg) ? arg : quote(arg))).join(" ");
}

function quoter(shell: string): (arg: string) => string {
  switch (shell) {
    case "pwsh":
    case "powershell":
      return (arg) => `'${arg.replace(/['‘’‚‛]/g, "$&$&")}'`;
    case "cmd":
      return (arg) => `"${arg.replaceAll('"', '""').replaceAll("%", '"^%"')}"`;
    default:
      // fish reads a backslash inside quotes, so it goes outside them too.
      return (arg) => `'${arg.replace(/['\\]/g, "'\\$&'")}'`;
  }
}
