import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import which from "which";

export const launchChromium = () => chromium.launch({ executablePath: which.sync("chromium") });

/** Opens a file with the network off. `problems` gathers errors, and requests for anything else. */
export async function openPage(browser: Browser, file: string, colorScheme: "light" | "dark" = "light") {
  const page = await browser.newPage({ offline: true, colorScheme, viewport: { width: 1280, height: 900 } });
  const url = pathToFileURL(file).href;
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  page.on("request", (request) => request.url() !== url && problems.push(request.url()));
  page.setDefaultTimeout(120_000);
  await page.goto(url);
  return { page, problems };
}
