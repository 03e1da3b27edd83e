import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { onTestFinished } from "vitest";

export const executablePath =
  process.env.CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
    .find((path) => existsSync(path));
if (!executablePath) process.stderr.write("Skipping the browser tests: put chromium on PATH or set CHROMIUM.\n");

export async function openPage(url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];
  const browser = await chromium.launch({ executablePath, args });
  onTestFinished(() => browser.close());
  const page = await browser.newPage(options);
  // On a loaded machine only the test's own limit is long enough.
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  return page;
}
