import { existsSync, mkdirSync, readFileSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { cli, cliJson, testEnv } from "../support/cli.ts";
import { type Tree, writeTree } from "../support/files.ts";
import { installWebSdk } from "../support/flutter/web-sdk.ts";
import { flutterSdk } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { digestsUnder } from "../support/programs.ts";
import { fetched, flutterApp, on } from "../targets/support.ts";
import { openPage, runInNode } from "../web/support.ts";

const flutter = flutterSdk();
installWebSdk(flutter);

const CDN = "https://www.gstatic.com/flutter-canvaskit/fedcba9876543210fedcba9876543210fedcba98/";
const ASSET = "packages/app_web_guard/src/guard.txt";
const PLUGIN = ["replace-calls", { from: "lib/main.dart#word", to: "lib/other.dart#other" }];
const config = (keys: object) => ({ "dart-build.config.json": JSON.stringify(keys) });

function webApp(files: Tree) {
  const app = flutterApp({
    "lib/main.dart":
      "String word() => 'plain';\nvoid main() => print(word() + const String.fromEnvironment('A'));\n",
    "lib/other.dart": "String other() => 'transformed';\n",
    "web/index.html": "<script>\n{{flutter_bootstrap_js}}</script>\n",
    ...files,
  });
  return fetched(app, flutter);
}

const NO_DRY_RUN = "--no-wasm-dry-run";
const build = (app: string, ...flags: string[]) =>
  cli(app, ["flutter", "build", "web", ...flags], on(flutter));
const plain = (app: string, ...args: string[]) =>
  execa(join(flutter.root, "bin/flutter"), args, {
    cwd: app,
    env: { ...testEnv, ...on(flutter).env },
    reject: false,
    all: true,
  });
const plainBuild = (app: string, ...flags: string[]) => plain(app, "build", "web", NO_DRY_RUN, ...flags);
const printed = async (app: string) => (await runInNode(join(app, "build/web/main.dart.js"))).split("\n");

describe("dart-build flutter build web", () => {
  test("with no transform, gives the same files as Flutter", async () => {
    const app = webApp(config({ defines: { A: "!" }, format: "bundle", compress: true }));
    expect(await build(app, "-o", "ours")).toMatchObject({ exitCode: 0, stderr: "" });
    await plainBuild(app, "-o", "theirs", "--dart-define=A=!");
    const theirs = { ...digestsUnder(join(app, "theirs")), ".last_build_id": expect.any(String) };
    expect(digestsUnder(join(app, "ours"))).toEqual(theirs);
    expect(readFileSync(join(app, "ours/main.dart.js"), "utf8")).toContain(CDN);
  });

  test.runIf(has("chromium"))(
    "has the transforms in JavaScript and in Wasm, until an input changes",
    async () => {
      const app = webApp(config({ plugins: [PLUGIN], defines: { A: "!" }, allowUntransformed: ["web"] }));
      expect(await build(app, "--wasm")).toMatchObject({ exitCode: 0, stderr: "" });
      expect(await printed(app)).toEqual([CDN, "transformed!"]);
      const { lines } = await openPage(join(app, "build/web/main.dart.wasm"));
      await expect.poll(() => lines, { timeout: 60_000 }).toEqual([CDN, "transformed!"]);

      expect((await build(app, "--wasm")).stdout).not.toContain("Ran");
      expect(readFileSync(join(app, "build/web/index.html"), "utf8")).not.toContain("useLocalCanvasKit");
      // Only the transform imports this file.
      writeTree(app, { "lib/other.dart": "String other() => 'edited';\n" });
      expect((await build(app, "--wasm")).stdout).toMatch(/Ran dart2js.*Ran dart2wasm/s);
      expect(await printed(app)).toEqual([CDN, "edited!"]);
    },
  );

  test("follows the config for the app's own entry point, and shows its warnings", async () => {
    const warns = `{ name: "mine", apply: ({ hooks }) => hooks.run.tap("mine", (build) =>
      build.report({ code: "mine", severity: "warning", message: "Mind this." })) }`;
    const app = webApp({
      "lib/paid.dart": "export 'main.dart';\n",
      "dart-build.config.ts": `export default ({ entry }) => ({
        entry: "lib/paid.dart", obfuscate: true, optimize: "quick", buildName: "2.0", treeShakeIcons: false,
        defines: { FLUTTER_WEB_CANVASKIT_URL: "/mine/" },
        plugins: entry.endsWith("paid.dart") ? [${JSON.stringify(PLUGIN)}, ${warns}] : [] });`,
    });
    const { exitCode, stderr } = await build(app, "--profile", "--no-web-resources-cdn", NO_DRY_RUN);
    expect([exitCode, stderr]).toEqual([0, expect.stringMatching(/Mind this\..*\nFlutter has finished\.$/s)]);
    expect(await printed(app)).toEqual(["/mine/", "transformed"]);
    expect(readFileSync(join(app, "build/web/flutter_bootstrap.js"), "utf8")).toContain("useLocalCanvasKit");
    expect(flutter.calls("flutter").at(-1).args.join(" ")).toContain(
      "--no-tree-shake-icons --build-name=2.0 --minify-js --minify-wasm --optimization-level=1",
    );
  });

  test("fails if a forbidden text would ship, but not for one that is hidden", async () => {
    const secret = "sk_live_0123456789";
    const app = webApp({
      "lib/main.dart": `const key = '${secret}';\nvoid main() => print(key);\n`,
      "web/index.html": "{{KEY}}",
      "web/.env": secret,
      ...config({ plugins: [["hide-strings", { forbid: [secret] }]] }),
    });
    const refused = async (...flags: string[]) => {
      const { exitCode, stderr } = await build(app, NO_DRY_RUN, ...flags);
      const names = [...stderr.matchAll(/number 1 is still in the site's (\S+)\./g)].map(([, name]) => name);
      expect([exitCode, stderr.includes(secret)], stderr).toEqual([names.length > 0 ? 1 : 0, false]);
      return names;
    };
    const isThere = (name: string) => existsSync(join(app, "build/web", name));

    const link = join(writeTree(app, { "build/web/.keep": "" }), "build/web/404.html");
    symlinkSync("index.html", link);
    expect(await refused(`--web-define=KEY=${secret}`)).toEqual([".env", "404.html", "index.html"]);
    expect(readlinkSync(link)).toBe("index.html");
    expect([".env", "index.html"].filter(isThere)).toEqual([]);

    writeTree(app, { "web/.env": "" });
    expect(await refused()).toEqual([]);
    expect(await printed(app)).toEqual([CDN, secret]);
    expect(readFileSync(join(app, "build/web/main.dart.js"), "utf8")).not.toContain(secret);

    // Nothing could bring this file back.
    writeTree(app, { "build/web/mine.txt": secret, "build/web/canvaskit/canvaskit.js": secret });
    expect([await refused(), isThere("mine.txt")]).toEqual([["mine.txt"], true]);
  });

  test("fails each time for a forbidden text that is in the finished code", async () => {
    const secret = "sk_live_0123456789";
    const app = webApp({
      "lib/main.dart": `import 'other.dart';\nvoid main() => print([other(), '${secret}']);\n`,
      ...config({ plugins: [["hide-strings", { library: "lib/other.dart", forbid: [secret] }]] }),
    });
    for (const _ of ["first", "again"]) {
      const { exitCode, all } = await build(app, NO_DRY_RUN);
      expect([exitCode, all]).toEqual([
        1,
        expect.stringContaining("number 1 is still in the site's main.dart.js"),
      ]);
      expect(existsSync(join(app, "build/web/main.dart.js"))).toBe(false);
    }
  });
});

test("in a wired app, a plain flutter build web fails whenever it would lose a part of the config", async () => {
  const app = webApp(config({}));
  await cli(app, ["init", "--wire"], on(flutter));
  fetched(app, flutter);
  const outcome = async (keys: object, ...flags: string[]) => {
    writeTree(app, config(keys));
    const { exitCode, stderr } = await plainBuild(app, ...flags);
    return exitCode === 0 ? "built" : (/\[([a-z-]+)\]$/m.exec(stderr)?.[1] ?? stderr);
  };
  mkdirSync(join(app, "node_modules/.bin"), { recursive: true });
  symlinkSync(join(root, "dist/cli.js"), join(app, "node_modules/.bin/dart-build"));

  // Nothing that Flutter watches changes between these.
  expect(await outcome({})).toBe("built");
  expect(await outcome({ plugins: [PLUGIN] })).toBe("transforms-not-applied");
  expect(await outcome({ plugins: [PLUGIN], allowUntransformed: ["web"] })).toBe("built");
  expect(await outcome({ defines: { A: "b" } })).toBe("setting-not-applied");
  expect(await outcome({ defines: { A: "b" }, allowIgnored: ["defines:web"] })).toBe("built");

  const budget = ["size", { budgets: [{ max: "1 MB" }] }];
  expect(await outcome({ plugins: [budget] }, "--debug")).toBe("built");
  expect(await outcome({ defines: { A: "b" } }, "--debug")).toBe("setting-not-applied");
  expect(await outcome({ plugins: [PLUGIN], allowUntransformed: ["web"] }, "--debug")).toBe("built");
  expect(await outcome({ plugins: [PLUGIN] }, "--debug")).toBe("transforms-not-applied");

  // Flutter runs transformers for tests too, in debug mode and whatever their platforms.
  writeTree(app, { "test/a_test.dart": "void main() {}\n" });
  expect(await plain(app, "test", "test/a_test.dart")).toMatchObject({ exitCode: 0 });

  expect(await build(app, NO_DRY_RUN)).toMatchObject({ exitCode: 0, stderr: "" });
  expect(await printed(app)).toEqual([CDN, "transformed"]);
  expect(readFileSync(join(app, "build/web/assets", ASSET), "utf8")).toBe("");
  expect(Object.keys(digestsUnder(join(app, "build/web/assets")))).toEqual(["assets/note.txt", ASSET]);

  // Other platforms get nothing of the guard.
  const native = await cliJson(app, ["debug", "--target", "android-arm64"], on(flutter));
  expect(native.exitCode, native.stderr).toBe(0);
  expect(Object.keys(digestsUnder(native.targets[0].directory)).join()).not.toContain("guard");

  // Nor does the guard judge a package that depends on the app, and has a config of its own.
  const book = webApp(config({ plugins: [PLUGIN] }));
  const packages = `--packages=${join(app, ".dart_tool/package_config.json")}`;
  const args = [packages, join(app, "tool/web_guard/bin/guard.dart"), "--output=empty"];
  await execa(flutter.dart.dart, args, { cwd: book, env: testEnv });
  expect(readFileSync(join(book, "empty"), "utf8")).toBe("");
});
