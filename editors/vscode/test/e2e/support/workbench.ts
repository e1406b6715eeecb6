import { chromium, type Locator, type Page } from "playwright-core";
import { requiredVariable } from "../../environment";
import { eventually, TIMEOUT_MS } from "./wait";

/** VS Code as its user sees it. */
export class Workbench {
  private constructor(readonly page: Page) {}

  static async open(address: string, home: string): Promise<Workbench> {
    const browser = await chromium.launch({
      executablePath: requiredVariable("CHROMIUM"),
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
      env: { HOME: home, PATH: "/usr/bin:/bin" },
    });
    const permissions = ["clipboard-read", "clipboard-write"];
    const page = await browser.newPage({ viewport: { width: 1200, height: 720 }, permissions });
    page.setDefaultTimeout(TIMEOUT_MS);
    await page.goto(address);
    return new Workbench(page);
  }

  get meter(): Locator {
    return this.page.locator('[id="compaction-ls.compaction-ls.meter"]');
  }

  get input(): Locator {
    return this.page.locator(".quick-input-box input");
  }

  async meterShows(text: RegExp | string) {
    await this.meter.filter({ hasText: text }).waitFor();
  }

  async statusShows(text: string) {
    await this.page.locator(".statusbar").getByText(text).waitFor();
  }

  async percent(): Promise<number> {
    return parseInt(await this.meter.innerText());
  }

  /** The hover, once it has this text. */
  details(text: RegExp | string): Promise<Locator> {
    const hover = this.page.locator(".workbench-hover").filter({ hasText: text });
    return eventually(async () => {
      await this.page.mouse.move(600, 5);
      await this.page.keyboard.press("Escape");
      await this.meter.hover({ timeout: 3000 });
      await hover.waitFor({ timeout: 3000 });
      return hover;
    });
  }

  /** Runs a command from the palette. By keyboard, since its rows move while it filters. */
  async run(title: string) {
    const focused = this.page.locator(".quick-input-list .monaco-list-row.focused .label-name").first();
    await eventually(async () => {
      await this.page.keyboard.press("F1");
      await this.input.fill(`>${title}`, { timeout: 3000 });
      await this.row(title).locator(".highlight").first().waitFor({ timeout: 3000 });
      for (let moves = 0; moves < 5; moves++) {
        if ((await focused.innerText({ timeout: 3000 })) === title) return true;
        await this.page.keyboard.press("ArrowDown");
      }
      return false;
    });
    await this.page.keyboard.press("Enter");
  }

  row(text: RegExp | string): Locator {
    return this.page.locator(".quick-input-list").getByRole("option", { name: text });
  }

  async prompt(title: string) {
    await this.page.locator(".quick-input-title").filter({ hasText: title }).waitFor();
  }

  async answer(title: string, text: string) {
    await this.prompt(title);
    await this.input.fill(text);
    await this.input.press("Enter");
  }

  async pick(title: string, text: RegExp | string) {
    await this.prompt(title);
    await this.row(text).first().click();
  }

  /** Waits for a notification. Toasts fade, so it is read in the notification centre. */
  async notice(text: RegExp | string): Promise<Locator> {
    const row = this.notices.filter({ hasText: text }).first();
    return eventually(async () => {
      await this.showNotices();
      await row.waitFor({ timeout: 1000 });
      return row;
    });
  }

  get notices(): Locator {
    return this.page.locator(".notifications-center .monaco-list-row");
  }

  async press(notice: RegExp | string, button: string) {
    await (await this.notice(notice)).getByRole("button", { name: button, exact: true }).click();
  }

  tab(name: string): Locator {
    return this.page.locator(".tabs-container .tab").filter({ hasText: name });
  }

  /** All text of the editor in front, also what is scrolled away. */
  async textOf(tab: string): Promise<string> {
    await this.tab(tab).click();
    await this.page.evaluate('navigator.clipboard.writeText("")');
    return eventually(async () => {
      await this.page.keyboard.press("ControlOrMeta+A");
      await this.page.keyboard.press("ControlOrMeta+C");
      return (await this.clipboard()) || undefined;
    });
  }

  async terminalShows(text: string) {
    await this.page.locator(".terminal-wrapper.active .xterm-rows").filter({ hasText: text }).waitFor();
  }

  /** An agent takes a line break that comes with the text for part of a paste. */
  async enterInTerminal(line: string) {
    await this.page.locator(".terminal-wrapper.active .xterm-screen").click();
    await this.page.keyboard.insertText(line);
    await this.terminalShows(line);
    await this.page.keyboard.press("Enter");
  }

  clipboard(): Promise<string> {
    return this.page.evaluate("navigator.clipboard.readText()");
  }

  private async showNotices() {
    if (await this.page.locator(".notifications-center.visible").isVisible()) return;
    await this.page.locator('[id="status.notifications"]').click({ timeout: 3000 });
  }

  async clearNotices() {
    await eventually(() => this.showNotices().then(() => true));
    // Clearing the notices also hides the centre, but that button is disabled while there are none.
    const button = (await this.notices.count()) > 0 ? "clear-all" : "hide";
    await this.page.locator(`.notifications-center .codicon-notifications-${button}`).click();
    await this.page.locator(".notifications-center.visible").waitFor({ state: "hidden" });
  }

  async close() {
    await this.page.context().browser()?.close();
  }
}
