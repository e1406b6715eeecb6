import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { requiredVariable } from "../../environment";
import { eventually } from "./wait";

const QUIET_EDITOR = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "files.autoSave": "off",
  "git.enabled": false,
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
  "terminal.integrated.gpuAcceleration": "off",
  "terminal.integrated.localEchoEnabled": "off",
};

/** A scratch home with a project in it, and a code-server that sees nothing else. */
export class Machine {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "compaction-")));
  readonly project = join(this.home, "it's a project");
  private readonly program = requiredVariable("CODE_SERVER");
  private readonly folders = ["--user-data-dir", this.path("data"), "--extensions-dir", this.path("extensions")];
  private readonly env = {
    HOME: this.home,
    SHELL: "/bin/sh",
    // code-server's launcher takes the first node on PATH.
    PATH: [this.path("bin"), dirname(this.program), "/usr/bin", "/bin"].join(":"),
    EXTENSIONS_GALLERY: "{}",
  };
  private process: ChildProcess | undefined;

  constructor() {
    mkdirSync(this.project);
    this.write("data/User/settings.json", JSON.stringify(QUIET_EDITOR));
    this.configure({});
    // VS Code asks a login shell for PATH, which could then find a real agent before the stand-in.
    this.write(".profile", `export PATH="${this.env.PATH}"\n`);
  }

  path(name: string): string {
    return join(this.home, name);
  }

  write(name: string, text: string, mode = 0o644) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text, { mode });
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  configure(settings: object) {
    this.write("data/Machine/settings.json", JSON.stringify(settings));
  }

  /** Gives the project's address. */
  async start(packages: string[]): Promise<string> {
    const installs = packages.flatMap((file) => ["--install-extension", file]);
    execFileSync(this.program, [...this.folders, ...installs], { env: this.env });
    const off = ["telemetry", "update-check", "proxy", "workspace-trust"].map((name) => `--disable-${name}`);
    const args = [...this.folders, "--bind-addr", "127.0.0.1:0", "--auth", "none", ...off];
    this.process = spawn(this.program, args, { env: this.env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    let output = "";
    this.process.stdout?.on("data", (chunk: Buffer) => (output += chunk.toString()));
    const address = await eventually(() => /listening on (http\S+)/.exec(output)?.[1]);
    return `${address}?folder=${encodeURIComponent(this.project)}`;
  }

  async stop() {
    if (this.process?.pid !== undefined && this.process.exitCode === null) {
      // The whole group: the extension host and the server are in it.
      process.kill(-this.process.pid, "SIGKILL");
      await once(this.process, "exit");
    }
    rmSync(this.home, { recursive: true, maxRetries: 5 });
  }
}
