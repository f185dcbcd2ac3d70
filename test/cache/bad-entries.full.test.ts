import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { built, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { helloProject, printing, sha256 } from "../support/programs.ts";
import { cacheServer, editEntries } from "./server.ts";

const generator = { command: ["node", "tool/make.mjs"], inputs: [], outputs: ["lib/g.dart"] };
const source = printing("word", "import 'package:app/g.dart';");
const dir = helloProject({
  "bin/app.dart": source,
  "tool/make.mjs": `import fs from "node:fs"; fs.mkdirSync("lib", { recursive: true }); fs.writeFileSync("lib/g.dart", "const word = 'made';");`,
  "private.dart": "const word = 'private';",
  "dart-build.config.json": JSON.stringify({ plugins: [["generate", generator]] }),
});

let uploaded: Map<string, Buffer> | undefined;
async function warmServer() {
  const server = await cacheServer(new Map(uploaded));
  const env = { DART_BUILD_CACHE_DIR: tempDir(), DART_BUILD_REMOTE_CACHE_UPLOAD: "1" };
  if (!uploaded) await built(dir, ["debug", "--remote-cache", server.url], { env });
  uploaded ??= new Map(server.stored);
  return server;
}

const isGenerated = (entry) => Array.isArray(entry.value?.files);
const isKernel = (entry) => entry.value?.$file === 0 && entry.files[0].name.endsWith(".dill");

test.each([
  [
    "names a file of the project",
    isGenerated,
    (entry) => (entry.value.files[0].file = { path: "private.dart" }),
  ],
  ["writes another file", isGenerated, (entry) => (entry.value.files[0].path = "bin/app.dart")],
  [
    "holds something other than a kernel",
    isKernel,
    (entry) => Object.assign(entry.files[0], { digest: sha256("text"), size: 4 }),
  ],
  ["has another shape", isGenerated, (entry) => (entry.value = null)],
  [
    "reports an error",
    isKernel,
    (entry) =>
      entry.effects.push({ type: "report", diagnostic: { code: "a", severity: "error", message: "A." } }),
  ],
  [
    "emits a file in place of the manifest",
    isKernel,
    (entry) => entry.effects.push({ type: "emit", path: "manifest.json", file: { $file: 0 } }),
  ],
])("an entry that %s fails no build, and is not kept", async (_, picks, edit) => {
  const { url, stored } = await warmServer();
  stored.set(`/cas/${sha256("text")}`, Buffer.from("text"));
  expect(editEntries(stored, (entry) => picks(entry) && edit(entry))).toBeGreaterThan(0);
  const env = { DART_BUILD_CACHE_DIR: tempDir() };
  for (const flags of [["--remote-cache", url], ["--offline"]]) {
    rmSync(join(dir, "lib/g.dart"));
    expect((await runBuilt(await built(dir, ["debug", ...flags], { env }))).stdout).toBe("made");
  }
  expect(readFileSync(join(dir, "bin/app.dart"), "utf8")).toBe(source);
});

test("a seed that is no kernel only costs time", async () => {
  const { url, stored } = await warmServer();
  expect(
    editEntries(stored, (entry) => isKernel(entry) && Object.assign(entry, { value: 5 })),
  ).toBeGreaterThan(0);
  writeTree(dir, { "bin/app.dart": source.replace("(word)", "(word * 2)") });
  const report = await built(dir, ["debug", "--remote-cache", url], {
    env: { DART_BUILD_CACHE_DIR: tempDir() },
  });
  expect([report.diagnostics, (await runBuilt(report)).stdout]).toEqual([[], "mademade"]);
});
