import { join } from "node:path";
import { expect, test } from "vitest";
import { aot, BuildFailure, build, definePlugin } from "../../src/index.ts";
import { runBuilt, testEnv } from "../support/cli.ts";
import { helloProject, printing } from "../support/programs.ts";

const cwd = helloProject({ "bin/broken.dart": printing("missing") });
const options = { cwd, env: { ...process.env, ...testEnv }, offline: true };

test("build() gives the result, and tells a listener", async () => {
  const started: string[] = [];
  const result = await build({
    ...options,
    format: "aot",
    plugins: [aot({ strip: true })],
    onEvent: (event) => event.type === "step-start" && started.push(event.name),
  });
  expect(started).toEqual(["pub get", "frontend", "tfa", "gen_snapshot"]);
  expect(result.commands.at(-1).argv).toContain("--strip");
  expect(result.inputs).toContain(join(cwd, "bin/app.dart"));
  expect((await runBuilt(result)).stdout).toBe("hello");
});

test("it rejects with the diagnostics", async () => {
  const failure = await build({ ...options, mode: "debug", entry: "bin/broken.dart" }).catch(
    (error) => error,
  );
  expect(failure).toBeInstanceOf(BuildFailure);
  expect(failure).toMatchObject({ code: "compile-error", exitCode: 1, result: { ok: false } });
});

test("a signal stops it", async () => {
  const controller = new AbortController();
  const stop = definePlugin({
    name: "stop",
    apply: ({ hooks }) => hooks.run.tap("stop", () => controller.abort()),
  });
  await expect(build({ ...options, plugins: [stop], signal: controller.signal })).rejects.toMatchObject({
    exitCode: 130,
  });
});

test("a misspelt option is refused", async () => {
  await expect(build({ ...options, target: "ios-arm64" })).rejects.toMatchObject({
    diagnostic: { code: "option-invalid", hint: expect.stringContaining('"targets"') },
  });
});

test("its options for a built-in go over the config's", async () => {
  const withConfig = (aot: unknown) => {
    const dir = helloProject({ "dart-build.config.json": JSON.stringify({ plugins: [["aot", aot]] }) });
    return build({ ...options, cwd: dir, dryRun: true, plugins: [["aot", { strip: false }]] });
  };
  const { argv } = (await withConfig({ obfuscate: true, strip: true })).commands.at(-1);
  expect([argv.includes("--obfuscate"), argv.includes("--strip")]).toEqual([true, false]);
  await expect(withConfig(false)).rejects.toMatchObject({ code: "stage-missing" });
});
