import { chmodSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import { expect, test } from "vitest";
import { commands } from "../../src/cli/commands.ts";
import { build } from "../../src/index.ts";
import { flutterApp, MAIN } from "../assets/app.ts";
import { built, cli, dartProject, runBuilt, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { filesUnder, printing } from "../support/programs.ts";
import { cacheServer } from "./server.ts";

// Every secret has "hush_" in it. The program reads only READ, which may therefore be in compiled code.
const SECRETS = /hush_\w+/g;
const READ = "hush_read";

const CONFIG = `import { definePlugin } from "dart-build";
const ECHO = "console.error(process.argv.slice(1).join('\\\\n'), JSON.stringify(process.argv), process.env.PASSED, process.env.GIVEN); process.exit(1)";
const tell = definePlugin({
  name: "tell",
  apply({ hooks }) {
    hooks.toolArgs.tap("tell", (args, tool) => tool === "frontend_server" ? ["-DTAPPED=" + "hush" + "_tap", ...args] : args);
    hooks.run.tapPromise("tell", async (build) => {
      build.defines.ADDED = "hush" + "_plugin";
      const values = Object.values(build.defines).filter((value) => value.includes("hush"));
      const { FAIL } = build.options.env;
      await build.step({
        name: "tell",
        inputs: { values, FAIL },
        passEnv: ["PASSED"],
        async run(step) {
          const env = { GIVEN: "hush" + "_given" };
          const call = { tool: "node", command: process.execPath, args: ["-e", ECHO, "--", ...values], env };
          const { stderr } = await step.exec({ ...call, allowFailure: FAIL !== "tool" });
          build.report({ code: "told", severity: "warning", message: stderr, hint: stderr });
          return { values, [values[0]]: true };
        },
      });
      if (FAIL === "throw") throw new Error("Cannot use " + values.join(" "));
    });
  },
});
const generator = { command: ["node", "tool/make.mjs"], env: { MAKE: "hush_generator" }, inputs: [], outputs: ["lib/g.dart"] };
export default { defines: { CONFIG: "hush_config" }, defineFiles: [".env"], plugins: [tell, ["generate", generator]] };
`;

const SOURCES = {
  "dart-build.config.mjs": CONFIG,
  "tool/make.mjs": `import fs from "node:fs"; console.error(process.env.MAKE); fs.mkdirSync("lib", { recursive: true }); fs.writeFileSync("lib/g.dart", "");`,
  ".env": `DOTENV=hush_dotenv\nREAD=${READ}\n`,
  "defines.json": JSON.stringify({
    JSON: "hush_json",
    LINES: 'hush_first "line"\r\nhush_second',
    URL: "a/hush_url?b",
  }),
};
const DEFINES = [
  "-DFLAG=hush_flag",
  "--dart-define",
  "OTHER=hush_other",
  "--define-from-file",
  "defines.json",
];

test("a secret is in no output, log, cache or upload of any command", async () => {
  const dir = dartProject({
    ...SOURCES,
    "bin/app.dart": printing("const String.fromEnvironment('READ').split('').length"),
  });
  const app = flutterApp({ app: { needs: ["flutter"], files: { ...MAIN, ...SOURCES } } });
  const { url, stored } = await cacheServer();
  const [cache, userCache] = [tempDir(), tempDir()];
  const env = {
    DART_BUILD_CACHE_DIR: cache,
    XDG_CACHE_HOME: userCache,
    DART_BUILD_REMOTE_CACHE: url,
    DART_BUILD_REMOTE_CACHE_UPLOAD: "1",
    DART_BUILD_REMOTE_CACHE_TOKEN: "hush_token",
    PASSED: "hush_passed",
    UNPASSED: "hush_unpassed",
    GITHUB_ACTIONS: "true",
  };

  const leaks: string[] = [];
  const search = (place: string, text: string, allowed?: string) => {
    for (const secret of new Set(text.match(SECRETS)))
      if (!allowed || !secret.startsWith(allowed)) leaks.push(`${secret} in ${place}`);
  };
  const tried = new Set<string>();
  const run = async (args: string[], expected: string | RegExp, more = {}, cwd = dir) => {
    const { all } = await cli(cwd, args, { env: { ...env, ...more }, input: "" });
    tried.add(args[0]);
    expect.soft(all, args.join(" ")).toMatch(expected);
    search(`the log of ${args.filter((arg) => !DEFINES.includes(arg)).join(" ")}`, all);
  };

  const loud = [...DEFINES, "--verbose", "--explain"];
  await run(
    ["release", ...loud, "--json", "--trace", "build/trace.json", "--depfile", "build/app.d"],
    "-DREAD=***",
  );
  await run(["release", ...loud], /tell \(cached\).*\[told/s);
  await run(["release", ...loud], /frontend \(from the remote cache/, {
    DART_BUILD_CACHE_DIR: join(cache, "other"),
  });
  await run(["release", ...DEFINES, "--dry-run"], "-DFLAG=***");
  await run(["debug", ...loud, "--json"], "tool-failed", { FAIL: "tool" });
  await run(["debug", ...loud, "--json"], "Cannot use ***", { FAIL: "throw" });
  const { host } = new URL(url);
  await run(["debug", ...loud, "--json", "--remote-cache", `http://me:hush_url@${host}/`], /\w/);
  await run(["debug", ...loud, "--json", "--remote-cache", `htp://${host}/hush_path`], "option-invalid");
  const unreachable = { DART_BUILD_REMOTE_CACHE: "http://127.0.0.1:1/hush_path?key=hush_query" };
  await run(["debug", ...loud, "--json"], "remote-cache-failed", {
    ...unreachable,
    HTTP_PROXY: "http://me:hush_proxy@127.0.0.1:1",
    DART_BUILD_REMOTE_CACHE_S3_REGION: "region",
    AWS_ACCESS_KEY_ID: "hush_id",
    AWS_SECRET_ACCESS_KEY: "hush_aws",
  });
  await run(["release", ...loud, "--no-cache", "--remote-steps", "all"], "remote-fallback", {
    DART_BUILD_REMOTE_EXECUTOR: "grpc://127.0.0.1:1",
    DART_BUILD_REMOTE_EXECUTOR_TOKEN: "hush_executor",
  });
  await run(["debug", ...loud, "--target", "web-wasm", "--dry-run"], "-DFLAG=***");
  await run(["doctor", "--json"], '"ok"', unreachable);
  await run(["debug", "-DFLAG:hush_typo"], "define-invalid");
  await run(["debug", "--defne=FLAG=hush_typo"], "unknown option");
  await run(["run", ...loud], new RegExp(`^${READ.length}$`, "m"));
  await run(["test", ...loud], /test/);
  const artifact = (await built(dir, ["release", "--format", "aot", ...DEFINES], { env })).artifact;
  await run(["size", artifact], "kB");
  await run(["verify", artifact, "--json"], '"ok"');
  await run(["inspect", artifact], /\w/);
  await run(["compress", artifact, "--out", "build/small.aot", "--verbose"], /\w/);
  await run(["symbolize"], /\w/);
  await run(["doctor", "--json"], '"ok"');
  await run(["init"], /\w/);
  await run(["sdk", "--help"], "install");
  await run(["cache", "stats", "--json"], '"bytes"');
  const compile = [
    "--sdk-root",
    join(testEnv.DART_SDK, "lib/_internal/"),
    "--platform",
    "vm_platform_strong.dill",
  ];
  await run(
    ["frontend-server", ...compile, "-DFLAG=hush_flag", "--output-dill", "build/a.dill", "bin/app.dart"],
    /^result /m,
  );

  const flutter = { ...app.env, ...env, DART_DEFINES: btoa("NATIVE=hush_native") };
  const gradle = ["debug", "android-arm64", "--out", "build/out", "--intermediates", "build/intermediates"];
  await run(["debug", ...loud, "--target", "android-arm64", "--until", "kernel"], "Built", flutter, app.root);
  await run(["gradle", ...gradle, "--json"], "-DNATIVE=***", flutter, app.root);
  await run(["gradle-settings"], /\w/, flutter, app.root);
  await run(["profile", ...loud, "--dry-run", "--target", "android-arm64"], "-DFLAG=***", flutter, app.root);
  await run(["xcode", "--verbose"], /\w/, flutter, app.root);
  await run(["flutter", "run"], /\w/, flutter, app.root);
  await run(["web-guard", "release"], /setting-not-applied|transforms/, flutter, app.root);
  const web = ["compile", "js", "-DWEB=hush_web", "--cfe-only", "-o", "build/web.dill", "lib/main.dart"];
  await run(["web-compiler", ...web], /\w/, flutter, app.root);

  const events: unknown[] = [];
  const options = {
    cwd: dir,
    env: { ...process.env, ...testEnv, ...env, FAIL: "throw" },
    mode: "debug",
  } as const;
  const failure = await build({ ...options, onEvent: (event) => events.push(event) }).catch((error) => error);
  expect(failure.code).toBe("plugin-failed");
  search("the API's events and error", inspect([events, failure], { depth: 10, maxStringLength: null }));

  const isCode = (bytes: Buffer) => bytes.includes(0);
  const written = [
    cache,
    ...[dir, app.root].flatMap((root) => [join(root, "build"), join(root, ".dart_tool")]),
  ];
  const files = written.flatMap(filesUnder).map((path) => [path, readFileSync(path)] as const);
  for (const [place, bytes] of [...files, ...stored])
    search(place, bytes.toString("latin1"), isCode(bytes) ? READ : undefined);
  const holdsRead = (all: Iterable<readonly [string, Buffer]>) =>
    [...all].some(([, bytes]) => bytes.includes(READ));
  expect([holdsRead(files), holdsRead(stored)]).toEqual([true, false]);
  // The compiled config may be in the user's cache folder, where no other user may look.
  for (const path of filesUnder(userCache).filter((each) => readFileSync(each).includes("hush_")))
    if (statSync(join(path, "..")).mode & 0o077) leaks.push(`${path} is open to others`);

  await run(["clean"], /\w/);
  expect(leaks).toEqual([]);
  expect([...tried].sort()).toEqual(Object.keys(commands).sort());
}, 300_000);

test("a build with defines uploads its results encrypted, and each serves those who have its inputs", async () => {
  const dir = dartProject({
    "bin/app.dart": printing(
      "reads()",
      `String reads() { const read = String.fromEnvironment('READ'), long = String.fromEnvironment('LONG'); return read; }
      const short = String.fromEnvironment('SHORT'), number = int.fromEnvironment('NUMBER');`,
    ),
    ".env": `READ=${READ}\nLONG=hush_unused\nSHORT=q7-Zx\nNUMBER=${0x2a3b4c5d}\n`,
    "dart-build.config.mjs": `import { readFileSync, writeFileSync } from "node:fs";
      export default { plugins: [{ name: "copy", apply({ hooks }) {
        hooks.run.tapPromise("load", async (build) => {
          build.defines.LOADED = await build.step({ name: "load", run: () => "hush" + "_loaded" });
        });
        hooks.compileKernel.tapPromise({ name: "copy", stage: -250 }, async (kernel, build) => {
          await build.step({ name: "copy", inputs: { digest: kernel.file.digest }, run(step) {
            writeFileSync(step.path("copy"), "copy of " + readFileSync(kernel.file.path, "latin1"), "latin1");
            return [step.output("copy"), build.defines.SHORT];
          } });
          writeFileSync("own.dill", readFileSync(kernel.file.path));
          return { ...kernel, file: build.file("own.dill") };
        });
      } }] };`,
  });
  const { url, stored } = await cacheServer();
  const [upload, cache] = [{ DART_BUILD_REMOTE_CACHE_UPLOAD: "1" }, tempDir()];
  const run = (args: string[], env) =>
    built(dir, [...args, "--define-from-file", ".env", "--remote-cache", url], { env });
  const release = ["release", "--format", "aot"];
  const downloaded = async (args: string[]) =>
    (await run(args, { DART_BUILD_CACHE_DIR: tempDir() })).steps
      .filter(({ from }) => from === "remote")
      .map(({ name }) => name);

  // The second release offers what the first left in the local cache.
  for (const args of [release, release]) await run(args, { ...upload, DART_BUILD_CACHE_DIR: cache });
  const kernel = readFileSync((await run(["debug"], { ...upload, DART_BUILD_CACHE_DIR: cache })).artifact);
  // In a kernel, a number's two highest bits say that it takes four bytes.
  const values = ["hush_unused", "q7-Zx", Buffer.from([0xea, 0x3b, 0x4c, 0x5d])];
  const foundIn = (blobs: Buffer[]) => values.filter((value) => blobs.some((bytes) => bytes.includes(value)));
  expect(foundIn([kernel])).toEqual(values);
  values.push("hush_loaded");
  expect(foundIn([...stored.values()])).toEqual([]);

  expect(await downloaded(release)).toEqual(["load", "frontend", "copy", "tfa", "gen_snapshot"]);
  expect(await downloaded(["debug"])).toEqual(["load", "frontend", "copy"]);
  expect(await downloaded([...release, "-DUNREAD=1"])).toEqual(["load", "copy", "tfa", "gen_snapshot"]);
}, 120_000);

test("a generator's output is uploaded encrypted, and serves builds with and without defines", async () => {
  const generator = { command: ["node", "make.mjs"], inputs: [".env"], outputs: ["lib/g.dart"] };
  const files = {
    "bin/app.dart": printing("1", "import 'package:app/g.dart';"),
    ".env": "TOKEN=hush_copied",
    "make.mjs": `import fs from "node:fs"; fs.mkdirSync("lib"); fs.writeFileSync("lib/g.dart", "// " + fs.readFileSync(".env"));`,
    "dart-build.config.json": JSON.stringify({ plugins: [["generate", { name: "make", ...generator }]] }),
  };
  const { url, stored } = await cacheServer();
  const run = (...args: string[]) =>
    built(dartProject(files), ["debug", "--remote-cache", url, ...args], {
      env: { DART_BUILD_REMOTE_CACHE_UPLOAD: "1", DART_BUILD_CACHE_DIR: tempDir() },
    });
  await run();
  expect([...stored.values()].filter((bytes) => bytes.includes("hush_"))).toEqual([]);
  expect((await run("-DA=1")).steps.find(({ name }) => name === "make").from).toBe("remote");
});

test("the result of a plugin's step that reads a variable is uploaded encrypted", async () => {
  const dir = dartProject({
    "bin/app.dart": printing("1"),
    "dart-build.config.mjs": `export default { plugins: [{ name: "key", apply({ hooks }) {
      hooks.run.tapPromise("key", (build) => build.step({ name: "key", run: () => build.emit("key", process.env.KEY) }));
    } }] };`,
  });
  const { url, stored } = await cacheServer();
  const run = () =>
    built(dir, ["debug", "--remote-cache", url], {
      env: { KEY: "hush_key", DART_BUILD_REMOTE_CACHE_UPLOAD: "1", DART_BUILD_CACHE_DIR: tempDir() },
    });
  await run();
  expect([...stored.values()].filter((bytes) => bytes.includes("hush_"))).toEqual([]);
  expect((await run()).ran).not.toContain("key");
});

test("a toolArgs tap sees the real defines on a cache hit, and the program gets them", async () => {
  const dir = dartProject({
    "bin/app.dart": printing("const String.fromEnvironment('MODE')"),
    "dart-build.config.mjs": `export default { plugins: [{ name: "mine", apply({ hooks }) {
      hooks.toolArgs.tap("mine", (args) => args.map((arg) => arg === "-DMODE=production" ? "-DMODE=seen" : arg));
    } }] };`,
  });
  const args = ["debug", "--offline", "-DMODE=production"];
  await built(dir, args);
  const report = await built(dir, args);
  expect([report.commands, (await runBuilt(report)).stdout]).toEqual([[], "seen"]);
});

test.skipIf(process.platform === "win32")("a cache that is open to other users is closed", async () => {
  const cache = tempDir();
  const root = join(cache, "dart-build-v1");
  mkdirSync(root);
  chmodSync(root, 0o755);
  const dir = writeTree(dartProject({}), { "bin/app.dart": printing("1") });
  await built(dir, ["debug", "--offline", "--cache-dir", cache]);
  expect(statSync(root).mode & 0o777).toBe(0o700);
});
