import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { expect, test } from "vitest";
import { built, dartProject } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { serve } from "../support/http.ts";
import { configWith, printing, sha256 } from "../support/programs.ts";
import { editEntries } from "./server.ts";

const KERNEL_MAGIC = 0x90abcdef;

/** Says on standard error whether the compiler has a state to start from, and can damage that state. */
const SPY = configWith(
  `hooks.toolArgs.tap("mine", (args, tool, build) => {
    const state = args[args.indexOf("--initialize-from-dill") + 1];
    if (tool !== "frontend_server" || !existsSync(state)) return;
    console.error("seeded");
    if (build.options.env.DAMAGE) writeFileSync(state, readFileSync(state).fill(255, 16, 400));
  });`,
  'import { existsSync, readFileSync, writeFileSync } from "node:fs";',
);

test("a new machine starts from the last uploaded kernel, and a bad one only costs time", async () => {
  const stored = new Map<string, Buffer>();
  const { url } = await serve(async (request, response) => {
    if (request.method === "PUT") stored.set(request.url, await buffer(request));
    response.writeHead(stored.has(request.url) ? 200 : 404).end(stored.get(request.url));
  });
  const onNewMachine = async (word: string, flags: string[], env = {}) => {
    const app = dartProject({
      ...SPY,
      "bin/app.dart": printing(
        "word() + other()",
        "import 'package:app/word.dart';\nimport 'package:app/other.dart';",
      ),
      "lib/word.dart": `String word() => '${word}';`,
      "lib/other.dart": "String other() => '!';",
    });
    const report = await built(app, ["release", "--format", "kernel", ...flags], {
      env: { DART_BUILD_CACHE_DIR: tempDir(), ...env },
    });
    return {
      seeded: report.stderr.includes("seeded"),
      bytes: readFileSync(report.artifact).toString("base64"),
    };
  };
  const remote = ["--remote-cache", url];
  await onNewMachine("old", remote, { DART_BUILD_REMOTE_CACHE_UPLOAD: "1" });
  const { bytes } = await onNewMachine("new", []);

  expect(await onNewMachine("new", remote)).toEqual({ seeded: true, bytes });
  expect(await onNewMachine("new", remote, { DAMAGE: "1" })).toEqual({ seeded: true, bytes });

  // The uploader's disk has damaged the kernel, so its digest fits.
  const good = [...stored.values()].find((body) => body.readUInt32BE(0) === KERNEL_MAGIC);
  const bad = Buffer.from(good).fill(255, 30, 90);
  const original = [...stored];
  stored.set(`/cas/${sha256(bad)}`, bad);
  const pointed = editEntries(stored, (entry) => {
    for (const file of entry.files ?? []) if (file.digest === sha256(good)) file.digest = sha256(bad);
  });
  expect(pointed).toBe(1);
  expect(await onNewMachine("new", remote)).toEqual({ seeded: false, bytes });

  for (const [path, body] of original) stored.set(path, body);
  for (const [path, body] of stored) if (body.readUInt32BE(0) === KERNEL_MAGIC) stored.delete(path);
  expect(await onNewMachine("new", remote)).toEqual({ seeded: false, bytes });
});
