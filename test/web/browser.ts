import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import which from "which";

/** A Chromium that can resolve no name or address. */
export const launchBrowser = () =>
  chromium.launch({
    executablePath: which.sync("chromium"),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND"],
  });

/** Opens a page, offline. Its requests are answered from `dir`. */
export async function openOffline(browser: Browser, dir: string, html: string) {
  const page = await browser.newPage({ offline: true });
  const lines: string[] = [];
  const errors: string[] = [];
  const requests: string[] = [];
  page.on("console", (message) => lines.push(...message.text().split("\n")));
  page.on("pageerror", (error) => errors.push(error.message));
  page.setDefaultTimeout(120_000);
  await page.route("**", (route) => {
    const file = new URL(route.request().url()).pathname.slice(1);
    if (file === "") return route.fulfill({ contentType: "text/html", body: `<!doctype html>${html}` });
    requests.push(file);
    return route.fulfill({ path: join(dir, file) });
  });
  await page.goto("http://127.0.0.1/", { waitUntil: "commit" });
  return { page, lines, errors, requests };
}
