import { basename, dirname } from "node:path";
import { execa } from "execa";
import type { Browser } from "playwright-core";
import { afterAll, vi } from "vitest";
import { launchBrowser, openOffline } from "./browser.ts";

export const JS = ["--target", "web-js"];
export const WASM = ["--target", "web-wasm"];
export const BOTH = [...JS, ...WASM];

/** What a program from dart2js prints in Node. */
export async function runInNode(artifact: string) {
  const script = `globalThis.self = globalThis; require(${JSON.stringify(artifact)})`;
  return (await execa(process.execPath, ["-e", script])).stdout;
}

/** The tag that starts a program, as the manual has it. */
function scriptTag(artifact: string) {
  const name = basename(artifact);
  if (name.endsWith(".js")) return `<script defer src="${name}"></script>`;
  return `<script type="module">
    import { compileStreaming } from "./${name.replace(/wasm$/, "mjs")}";
    const app = await compileStreaming(fetch("${name}"));
    (await app.instantiate({})).invokeMain();
  </script>`;
}

let launched: Promise<Browser> | undefined;
afterAll(async () => (await launched)?.close());

/** One for each test file. */
export function browser() {
  launched ??= launchBrowser();
  return launched;
}

export async function openPage(artifact: string, body = "") {
  return openOffline(await browser(), dirname(artifact), body + scriptTag(artifact));
}

/** The lines that a program prints in Chromium, once there are `count` of them. */
export async function printedInBrowser(artifact: string, count: number) {
  const { page, lines, errors } = await openPage(artifact);
  await vi.waitUntil(() => lines.length >= count || errors.length > 0, 120_000);
  await page.close();
  return [...lines, ...errors];
}
