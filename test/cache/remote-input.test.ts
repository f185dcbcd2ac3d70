import { execFileSync } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import * as z from "zod/mini";
import { FileDigests } from "../../src/cache/file-digests.ts";
import { ProjectState } from "../../src/cache/project-state.ts";
import { HttpCacheServer } from "../../src/cache/remote/http-server.ts";
import { RemoteStore } from "../../src/cache/remote/remote-store.ts";
import { Entries } from "../../src/cache/steps/entries.ts";
import { filesIn } from "../../src/cache/steps/observations.ts";
import { PortablePaths } from "../../src/cache/steps/portable.ts";
import { RemotePolicy } from "../../src/cache/steps/remote-policy.ts";
import { concealSecrets, revealSecrets } from "../../src/cache/steps/secret-digests.ts";
import { hashFile, isHashedFile } from "../../src/system/digest.ts";
import { isInside } from "../../src/system/files/paths.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { tempDir } from "../support/files.ts";
import { serve } from "../support/http.ts";
import { sha256 } from "../support/programs.ts";

const home = tempDir({
  "private.txt": "private",
  "checkout/.git/HEAD": "",
  "checkout/shared.txt": "",
  "checkout/app/.env": "",
  "checkout/app/lib/a.dart": "",
  "work/app.dill": "kernel",
});
const [checkout, project, work, outside] = ["checkout", "checkout/app", "work", "private.txt"].map((name) =>
  join(home, name),
);
const portable = new PortablePaths([
  ["project", project],
  ["work", work],
]);
const file = hashFile(join(work, "app.dill"));
const policy = new RemotePolicy({}, portable);

describe("questions from another machine", () => {
  const allowsPath = (name: string) => policy.allowsQuestions({ paths: [name], calls: [] });
  const allowsArgument = (arg: string) =>
    policy.allowsQuestions({ paths: [], calls: [{ tool: "t", args: [arg] }] });

  test("may name the checkout's files, present or not", () => {
    const names = [
      "<<project>>/lib/a.dart",
      "<<project>>/lib",
      "<<project>>/gone",
      "<<project>>/../shared.txt",
    ];
    expect(names.filter((name) => !allowsPath(name))).toEqual([]);
  });

  test("may name no other", () => {
    const names = [
      outside,
      "/dev/zero",
      "<<project>>/../../private.txt",
      "<<work>>/app.dill",
      "<<none>>/a",
      "lib/a.dart",
    ];
    expect(names.filter(allowsPath)).toEqual([]);
  });

  test.skipIf(process.platform === "win32")("may name no device or pipe, even in the checkout", () => {
    symlinkSync("/dev/zero", join(project, "zero"));
    execFileSync("mkfifo", [join(project, "pipe")]);
    expect(["<<project>>/zero", "<<project>>/pipe"].filter(allowsPath)).toEqual([]);
  });

  test("may give a tool no file from elsewhere, unless the step declares it", () => {
    const args = [
      outside,
      `--in=${outside}`,
      "<<project>>/../../private.txt",
      "--in=<<work>>/app.dill",
      home,
      "/api/users",
    ];
    expect(args.map(allowsArgument)).toEqual([false, false, false, true, true, true]);
    const declaring = new RemotePolicy({ inputs: { key: hashFile(outside) } }, portable);
    expect(declaring.allowsQuestions({ paths: [], calls: [{ tool: "t", args: [outside] }] })).toBe(true);
  });
});

describe("a result from another machine", () => {
  test.each([
    [true, "a file", file],
    [true, "a list of placed files", { files: [{ path: "lib/g.dart", file }] }],
    [true, "a route", { route: "/api/users", text: "wait..." }],
    [false, "an absolute path", { source: outside }],
    [false, "an absolute path as a key", { [outside]: 1 }],
    [false, "a way up", ["a/../../b"]],
    [false, "a path in place of a file", { files: [{ path: "lib/g.dart", file: { path: ".env" } }] }],
    [false, "a placed file in place of a file", { kernel: { path: ".env", file } }],
  ])("is allowed (%s) with %s", async (allowed, _, value) => {
    expect(await policy.allowsResult(value, [file])).toBe(allowed);
  });

  test("must fit its step's schema, and be of a sane size", async () => {
    const strict = new RemotePolicy({ schema: z.custom(isHashedFile) }, portable);
    const huge = { ...file, size: 2 ** 40 };
    const verdicts = [
      strict.allowsResult(file, [file]),
      strict.allowsResult(5, []),
      strict.allowsResult(huge, [huge]),
    ];
    expect(await Promise.all(verdicts)).toEqual([true, false, false]);
  });
});

describe("fuzzed", () => {
  const questions = {
    paths: ["<<project>>/lib/a.dart"],
    calls: [{ tool: "t", args: ["<<work>>/a"] }],
    variables: [],
  };
  const result = {
    files: [{ name: "app.dill", digest: file.digest, size: file.size }],
    value: { kernel: { $file: 0 }, files: [{ path: "a", file: { $file: 0 } }] },
    effects: [
      {
        type: "report",
        diagnostic: { code: "a", severity: "warning", message: "A.", location: { file: "a" } },
      },
      { type: "emit", path: "a", file: { $file: 0 } },
      { type: "describe", key: "a", value: 1 },
    ],
  };
  const hostile = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom<unknown>(
      ...[
        outside,
        "/dev/zero",
        "../../private.txt",
        "<<project>>/../../private.txt",
        "<<project>>",
        "a\0b",
        "error",
        -1,
        2 ** 53,
      ],
      ...[{ path: outside }, { path: ".env" }, { ...file, path: outside }, { $file: 9 }, { $file: "length" }],
      `<<secret ${file.digest}>>`,
    ),
  );
  const placesIn = (data, place: string[] = []): string[][] => [
    place,
    ...(data && typeof data === "object"
      ? Object.keys(data).flatMap((key) => placesIn(data[key], [...place, key]))
      : []),
  ];
  const replaced = (data, [key, ...rest]: string[], value) =>
    key === undefined
      ? value
      : Object.assign(structuredClone(data), { [key]: replaced(data[key], rest, value) });
  /** The entries, with one part of one of them replaced. */
  const damaged = (entries: unknown[]) =>
    fc
      .tuple(fc.constantFrom(...placesIn(entries).slice(1)), hostile)
      .map(([place, value]) => replaced(entries, place, value));

  const scratch = tempDir();
  let runs = 0;

  /** Serves `entries` in turn, and checks whatever `look` makes of them. Tells whether that was a hit. */
  async function isSafeHit(entries: unknown[], look: (reader: Entries, dir: string) => Promise<unknown>) {
    const [dir, queue, touched] = [join(scratch, String(runs++)), [...entries], [] as string[]];
    const digests = new FileDigests(new ProjectState(undefined, project));
    const ofPath = digests.ofPath.bind(digests);
    digests.ofPath = (path) => {
      touched.push(path);
      return ofPath(path);
    };
    const store = {
      writable: false,
      read: async () => queue.shift(),
      fetch: async ({ path }) => isInside(dir, path) || expect.fail(path),
    };
    const context = { digests, portable, toolArgs: async (_, args) => args };
    const run = await look(new Entries(store, context, undefined, policy), dir);
    if (run) touched.push(...run.questions.paths.map((name) => portable.decodePath(name)));
    expect(touched.filter((path) => !isInside(checkout, path))).toEqual([]);
    if (!run) return false;
    const { value, effects } = run.outcome;
    expect(filesIn(run.outcome).filter(({ path }) => !isInside(dir, path))).toEqual([]);
    expect(JSON.stringify(value) ?? "").not.toMatch(/private\.txt|\.env|\/dev\/zero/);
    for (const effect of effects) {
      if (effect.type === "emit")
        expect([isInside(dir, join(dir, effect.path)), isHashedFile(effect.file)]).toEqual([true, true]);
      if (effect.type === "report")
        expect(effect.diagnostic).toMatchObject({ severity: "warning", message: expect.any(String) });
    }
    return true;
  }

  const find = (reader: Entries, dir: string) => reader.find("key", dir);
  const findSeed = (reader: Entries, dir: string) => reader.findSeed({ key: "key", sameReads: false }, dir);
  const seed = {
    result: file.digest,
    questions: { ...questions, calls: [] },
    answers: { [questions.paths[0]]: "digest" },
  };

  test.each([
    ["an index and its result", [[questions], result], find],
    ["a seed and its result", [seed, result], findSeed],
  ])("%s are a miss or a safe hit", async (_, entries, look) => {
    expect(await isSafeHit(entries, look)).toBe(true);
    await fc.assert(
      fc.asyncProperty(damaged(entries), async (each) => void (await isSafeHit(each, look))),
      { numRuns: 500 },
    );
  });

  test("an entry that is nested too deeply is a miss", async () => {
    const value = JSON.parse(`${"[".repeat(100_000)}${"]".repeat(100_000)}`);
    expect(await isSafeHit([[questions], { ...result, value }], find)).toBe(false);
  });

  test("any bytes from a server are a miss", async () => {
    const reads = fc.asyncProperty(fc.uint8Array({ size: "medium" }), async (bytes) => {
      const server = { name: "server", get: async () => Buffer.from(bytes) };
      expect(await new RemoteStore(server, false, () => {}).read(file.digest)).toBeUndefined();
    });
    await fc.assert(reads, { numRuns: 500 });
  });

  test("an entry comes back exactly with its secret, and is stored without it", () => {
    const secret = fc.string({ unit: "grapheme", maxLength: 12 }).map((text) => `hush_${text}_end`);
    const property = fc.property(secret, fc.string(), fc.string(), (value, before, after) => {
      const secrets = new Secrets().addDefines({ KEY: value });
      const entry = { args: [`-DKEY=${value}`, before + value + after], [value]: 1 };
      const stored = concealSecrets("key", entry, secrets);
      expect(JSON.stringify(stored)).not.toContain("hush_");
      expect(revealSecrets("key", stored, secrets)).toEqual(entry);
      expect(revealSecrets("key", stored, new Secrets().addDefines({ KEY: "another" }))).toBeUndefined();
    });
    fc.assert(property);
  });
});

describe("a server", () => {
  const storeAt = (url: string, warnings: unknown[]) =>
    new RemoteStore(new HttpCacheServer(url, 60, {}, new AbortController().signal), true, (warning) =>
      warnings.push(warning),
    );

  test("that is busy now and then is asked again, for downloads and uploads", async () => {
    const [statuses, methods, warnings] = [[503, 200, 500, 429, 200, 200, 200], [], []];
    const { url } = await serve((request, response) => {
      methods.push(request.method);
      request.resume().on("end", () => response.writeHead(statuses.shift()).end("text"));
    });
    const [store, path] = [storeAt(url, warnings), join(tempDir(), "file")];
    expect(await store.fetch({ kind: "file", path, digest: sha256("text"), size: 4 })).toBe(true);
    await store.write(file.digest, [], []);
    expect([readFileSync(path, "utf8"), methods.join(" "), warnings]).toEqual([
      "text",
      "GET GET PUT PUT PUT PUT",
      [],
    ]);
  });

  test("is not offered zstd", async () => {
    const offered: unknown[] = [];
    const { url } = await serve((request, response) => {
      offered.push(request.headers["accept-encoding"]);
      response.writeHead(404).end();
    });
    await storeAt(url, []).read(file.digest);
    expect(offered).toEqual(["gzip"]);
  });
});
