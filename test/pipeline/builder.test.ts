import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { type BuildResult, build, createBuilder, definePlugin, watch } from "../../src/index.ts";
import { pubspec, testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { childrenOf } from "../support/processes.ts";
import { helloProject, printing } from "../support/programs.ts";

const inProject = (cwd: string) =>
  ({ cwd, mode: "debug", offline: true, env: { ...process.env, ...testEnv } }) as const;
const output = async ({ targets: [{ command }] }: BuildResult) =>
  (await execa(command[0], command.slice(1))).stdout;

/** Notes each call of `apply` and of these hooks. */
function recorder(...names: string[]) {
  const calls: string[] = [];
  const plugin = definePlugin({
    name: "recorder",
    apply({ hooks }) {
      calls.push("apply");
      for (const name of names) hooks[name].tap("recorder", () => void calls.push(name));
    },
  });
  return { calls, plugin };
}

test("a builder applies its plugins once, for any entry point, until the config changes", async () => {
  const app = helloProject({
    "bin/other.dart": printing("const String.fromEnvironment('WORD', defaultValue: 'other')"),
  });
  const { calls, plugin } = recorder("run", "close");
  const builder = createBuilder({ ...inProject(app), plugins: [plugin] });
  onTestFinished(() => builder.close());

  expect(await output(await builder.build())).toBe("hello");
  expect(await output(await builder.build({ entry: "bin/other.dart" }))).toBe("other");
  expect(calls.splice(0)).toEqual(["apply", "run", "run"]);

  writeTree(app, { "dart-build.config.json": '{ "defines": { "WORD": "configured" } }' });
  expect(await output(await builder.build({ entry: "bin/other.dart" }))).toBe("configured");
  await builder.close();
  expect(calls).toEqual(["close", "apply", "run", "close"]);
  await expect(builder.build()).rejects.toMatchObject({ code: "interrupted" });
});

test("a hot builder reloads with a delta, goes back after an error, and restarts when a tap asks", async () => {
  const app = helloProject();
  const deltas: string[] = [];
  const plugin = definePlugin({
    name: "editor",
    apply({ hooks }) {
      hooks.reload.tap("editor", ({ file }, pass) => {
        const word = /word-\w+/.exec(readFileSync(file.path, "latin1"))[0];
        if (word === "word-refused") pass.requestRestart("It said no.");
        else deltas.push(word);
      });
    },
  });
  // A pubspec that was written in the very millisecond that a pass starts counts as changed, and forces a restart.
  await delay(20);
  const builder = createBuilder({ ...inProject(app), hot: true, plugins: [plugin] });
  onTestFinished(() => builder.close());
  const reloadWith = (expression: string) => {
    writeTree(app, { "bin/app.dart": printing(expression) });
    return builder.build({ reload: true });
  };

  expect(await output(await builder.build())).toBe("hello");
  expect(await reloadWith("'word-one'")).toMatchObject({ reloaded: true, targets: [] });
  await expect(reloadWith("nope")).rejects.toMatchObject({ code: "compile-error" });
  await reloadWith("'word-two'");
  const restarted = await reloadWith("'word-refused'");
  expect([deltas, restarted.restartReason, await output(restarted)]).toEqual([
    ["word-one", "word-two"],
    "It said no.",
    "word-refused",
  ]);

  await builder.close();
  expect(childrenOf(process.pid).filter(({ command }) => command.includes("frontend_server"))).toEqual([]);
});

test("watch gives each build fresh plugins, and is not kept busy by one that rewrites a source", async () => {
  const app = helloProject({ "bin/app.dart": printing("x", "import 'gen.g.dart';") });
  const { calls, plugin } = recorder();
  const generator = definePlugin({
    name: "generator",
    apply: ({ hooks }) =>
      hooks.run.tap("generator", () => writeFileSync(join(app, "bin/gen.g.dart"), "const x = 1;")),
  });
  const results: [BuildResult, boolean][] = [];
  const watcher = watch({
    ...inProject(app),
    plugins: [plugin, generator],
    onResult: (...args) => void results.push(args),
  });
  onTestFinished(() => watcher.close());
  const settled = async () => {
    await vi.waitUntil(() => results.at(-1)?.[1] === false, { timeout: 120_000 });
    return results.splice(0).map(([result]) => result);
  };

  const first = await settled();
  expect(first.length).toBeLessThanOrEqual(3);
  expect(calls).toHaveLength(first.length);
  writeTree(app, { "bin/app.dart": printing("x + 1", "import 'gen.g.dart';") });
  const second = await settled();
  expect([second.length, await output(second[0])]).toEqual([1, "2"]);
  await watcher.close();
  await expect(watcher.closed).resolves.toBeUndefined();
});

test("a plugin adds a target", async () => {
  const app = helloProject();
  const plugin = definePlugin({
    name: "kiosk",
    apply: ({ hooks }) =>
      hooks.targets.tap("kiosk", (targets) => {
        const [host] = targets;
        const kernel = (sdks, mode) => ({ ...host.kernel(sdks, mode), fixedDefines: { BOARD: "kiosk" } });
        return [...targets, { ...host, name: "kiosk", kernel }];
      }),
  });
  writeTree(app, { "bin/app.dart": printing("const String.fromEnvironment('BOARD')") });
  const options = { ...inProject(app), plugins: [plugin] };
  const result = await build({ ...options, targets: ["kiosk"] });
  expect([result.targets[0].artifact, await output(result)]).toEqual([
    join(app, "build/debug/kiosk/app.dill"),
    "kiosk",
  ]);
  await expect(build({ ...options, targets: ["kiosq"] })).rejects.toMatchObject({
    diagnostic: { code: "target-unknown", hint: expect.stringContaining("kiosk") },
  });
});

test("the build's dependencies say which packages ship", async () => {
  const needs = (section: string, ...names: string[]) =>
    `${section}:\n${names.map((name) => `  ${name}: { path: ../${name} }\n`).join("")}`;
  const root = tempDir({
    "app/pubspec.yaml": pubspec("app", needs("dependencies", "used") + needs("dev_dependencies", "tool")),
    "app/bin/app.dart": printing("1"),
    "used/pubspec.yaml": pubspec("used", needs("dependencies", "both")),
    "tool/pubspec.yaml": pubspec("tool", needs("dependencies", "both", "helper")),
    "both/pubspec.yaml": pubspec("both"),
    "helper/pubspec.yaml": pubspec("helper"),
  });
  const ships = {};
  const plugin = definePlugin({
    name: "licenses",
    apply: ({ hooks }) =>
      hooks.run.tap("licenses", ({ dependencies }) => {
        for (const each of dependencies) ships[each.name] = each.ships;
      }),
  });
  await build({ ...inProject(join(root, "app")), plugins: [plugin] });
  expect(ships).toEqual({ app: true, used: true, both: true, tool: false, helper: false });
});
