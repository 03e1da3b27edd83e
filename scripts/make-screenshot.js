// node scripts/make-screenshot.js [FILE]
//
// Plays a mismatch on the sandbox and photographs its check for the README. Needs Chromium: set CHROMIUM to its path.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { startSandboxWithApp } from "../dist/cli/start-sandbox-with-app.js";
import { createCast } from "../dist/sandbox/script/create-cast.js";

const TARGET = process.argv[2] ?? new URL("../docs/mismatch.png", import.meta.url).pathname;
const FILE = "src/auth/session.js";
const session = (lifetime) => `const LIFETIME = ${lifetime};

export function startSession(user) {
  return { user, expires: Date.now() + LIFETIME };
}
`;

const dir = await mkdtemp(join(tmpdir(), "countersign-screenshot-"));
const { sandbox, settle, close } = await startSandboxWithApp({ dataDir: join(dir, "data") });
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
try {
  const { agent, reviewer } = await createCast({ ...sandbox, cloneDir: join(dir, "clone"), settle });
  const pull = await agent.propose("sessions", { [FILE]: session("30 * 60 * 1000") }, { title: "Shorten sessions" });
  await reviewer.approve(pull);
  await agent.push("sessions", { [FILE]: session("30 * 60 * 10000") });

  const page = await browser.newPage({ viewport: { width: 900, height: 900 }, deviceScaleFactor: 1.5 });
  // The check's own page has none of the sandbox's aids, which GitHub lacks.
  await page.goto(new URL(`/${sandbox.repo}/runs/${(await pull.check()).id}`, sandbox.web).href);
  await page.getByRole("button", { name: "Approve" }).waitFor();
  const check = await page.locator(".check").first().boundingBox();
  const line = await page.locator(".check pre", { hasText: "/approve" }).first().boundingBox();
  const clip = { ...check, height: line.y + line.height + 12 - check.y };
  await page.screenshot({ path: TARGET, clip, fullPage: true });
} finally {
  await browser.close();
  await close();
  await rm(dir, { recursive: true, force: true });
}
