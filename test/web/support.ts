import { basename, dirname, join } from "node:path";
import { execa } from "execa";
import { type Browser, chromium } from "playwright-core";
import { afterAll } from "vitest";
import which from "which";

export const WEB_TARGETS = ["web-js", "web-wasm"];
export const BOTH = WEB_TARGETS.flatMap((name) => ["--target", name]);

/** What a program from dart2js prints in Node. */
export async function runInNode(artifact: string) {
  const script = `globalThis.self = globalThis; require(${JSON.stringify(artifact)})`;
  return (await execa(process.execPath, ["-e", script])).stdout;
}

/** The tag that starts a program, as the manual has it. */
export function scriptTag(artifact: string) {
  const name = basename(artifact);
  if (name.endsWith(".js")) return `<script defer src="${name}"></script>`;
  return `<script type="module">
    import { compileStreaming } from "./${name.replace(/wasm$/, "mjs")}";
    const app = await compileStreaming(fetch("${name}"));
    (await app.instantiate({})).invokeMain();
  </script>`;
}

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** Opens a page beside the artifact. The browser is offline and resolves no name: its requests are answered from disk. */
export async function openPage(artifact: string, html = scriptTag(artifact)) {
  browser ??= chromium.launch({
    executablePath: which.sync("chromium"),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND"],
  });
  const page = await (await browser).newPage({ offline: true });
  const [lines, errors, requests]: string[][] = [[], [], []];
  page.on("console", (message) => lines.push(...message.text().split("\n")));
  page.on("pageerror", (error) => errors.push(error.message));
  page.setDefaultTimeout(120_000);
  await page.route("**", (route) => {
    const file = new URL(route.request().url()).pathname.slice(1);
    if (file === "") return route.fulfill({ contentType: "text/html", body: `<!doctype html>${html}` });
    requests.push(file);
    return route.fulfill({ path: join(dirname(artifact), file) });
  });
  await page.goto("http://127.0.0.1/");
  return { page, lines, errors, requests };
}
