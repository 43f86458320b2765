// Drives the console in headless Chromium. Arguments: its URL, the API key, and the caption that should stay text.
// With SCREENSHOTS set to a folder, it saves each page there, wide and narrow.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

const [url, key, hostile] = process.argv.slice(2);
const executablePath = execSync('command -v "${CHROMIUM:-chromium}"').toString().trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage();
const trouble = [];
page.on("dialog", (dialog) => trouble.push(`a script ran: ${dialog.message()}`));
page.on("console", (line) => line.text().includes("Content Security Policy") && trouble.push(line.text()));
page.on("request", (request) => request.url().startsWith(url) || trouble.push(`a request to ${request.url()}`));

async function look(name) {
  await page.waitForLoadState();
  for (const [shape, width] of [["narrow", 360], ["wide", 1200]]) {
    await page.setViewportSize({ width, height: 640 });
    assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${name} overflows, ${shape}`);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${shape}.png`, fullPage: true });
  }
  assert.equal(await page.locator("main script, main b, img[src=x]").count(), 0, `${name} has a sender's markup`);
}

async function byKeyboard(role, name) {
  await page.getByRole(role, { name, exact: true }).first().focus();
  await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
}

const pictures = (count) =>
  page.waitForFunction((count) => [...document.images].filter((image) => image.naturalWidth > 0).length === count, count);

try {
  await page.goto(`${url}/console`);
  await look("sign-in");
  await page.getByLabel("API key").fill(key);
  await byKeyboard("button", "Sign in");
  await pictures(2);
  await look("albums");

  await page.locator("a.card").click();
  await pictures(2);
  await look("album");
  const text = await page.locator("main").innerText();
  assert.equal(text.split(hostile).length - 1, 2, "the caption and the file's name are shown as they were written");
  assert.match(text, /nothing more came within quiet_seconds/);
  assert.match(text, /the file host answered 410/);
  const album = page.url();

  for (const tab of ["Messages", "Quarantine", "Notifications"]) {
    await byKeyboard("link", tab);
    await look(tab.toLowerCase());
  }
  await byKeyboard("link", "Show held");
  await look("held");
  await byKeyboard("button", "Release");
  assert(await page.locator("#sent").isVisible());
  while (!(await page.goto(album), await page.getByText("The app accepted revision 2").count()));

  await byKeyboard("button", "Retry files");
  while (!(await page.goto(album), (await page.locator(".badge.stored").count()) === 3));

  await byKeyboard("link", "Erase…");
  await look("erase");
  await byKeyboard("button", "Erase this album");
  assert(await page.getByText("No albums here").isVisible());
  await look("empty");
  assert.equal((await page.goto(album)).status(), 404);
  await look("missing");

  await page.goto(`${url}/console`);
  await byKeyboard("button", "Sign out");
  await page.goto(album);
  assert(page.url().endsWith("/sign-in"));
  assert.deepEqual(trouble, []);
} finally {
  await browser.close();
}
