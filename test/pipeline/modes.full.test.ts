import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, test } from "vitest";
import { cli, dartProject } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { printed, printing } from "../support/programs.ts";
import { sdk } from "../support/sdks.ts";
import { liveCli, withoutServiceError } from "../vm/live.ts";

const runKernel = async (path: string) => (await execa(sdk.dart, [path])).stdout;
const shimArgs = ["frontend-server", "--sdk-root", sdk.root, `--platform=${sdk.platform}`, "--incremental"];

/** Each way to build, and what the program then prints. */
const MODES = {
  release: (app: string) => printed(app, ["release", "--offline"]),
  async "debug --watch"(app: string) {
    await liveCli(app, ["debug", "--watch", "--offline"]).next(/Built[\s\S]*?Watching/);
    return runKernel(join(app, "build/debug/linux-x64/app.dill"));
  },
  run: async (app: string) => (await cli(app, ["run", "--offline"])).stdout,
  "run --watch": async (app: string) =>
    withoutServiceError((await cli(app, ["run", "--watch", "--offline"])).stdout),
  async "the shim, in batch mode"(app: string) {
    await cli(app, [...shimArgs, "--output-dill", "batch.dill", "bin/app.dart"]);
    return runKernel(join(app, "batch.dill"));
  },
  async "the shim, resident"(app: string) {
    const server = liveCli(app, [...shimArgs, "--output-dill", "resident.dill"]);
    server.type("compile bin/app.dart\n");
    await server.next(/ resident.dill 0\n/);
    return runKernel(join(app, "resident.dill"));
  },
};

const PROGRAM = printing(
  "[const String.fromEnvironment('RUN'), const String.fromEnvironment('ARG'), word()].join(' ')",
  "String word() => 'plain';",
);

const MINE = `const mine = definePlugin({ name: "mine", apply({ hooks }) {
  const log = (hook) => appendFileSync(new URL("hooks.log", import.meta.url), hook + " ");
  hooks.run.tap("mine", (build) => { log("run"); build.defines.RUN = "defined"; });
  hooks.toolArgs.tap("mine", (args, tool) => tool === "frontend_server" ? args.toSpliced(-1, 0, "-DARG=inserted") : args);
  hooks.compileKernel.tap("mine", (kernel) => log(kernel.file.size > 0 ? "compileKernel" : "empty"));
  hooks.transformKernel.tap("mine", (program) => {
    for (const library of program.libraries())
      library.transform({ StringLiteral: (node, b) => (node.value === "plain" ? b.string("transformed") : node) });
  });
} });`;

/** Compiles another file than the entry point, so that its work cannot be mistaken for the built-in's. */
const OWN_FRONTEND = `const own = definePlugin({ name: "frontend", apply({ hooks }) {
  hooks.compileKernel.tapPromise({ name: "own", stage: Stage.produce }, async (kernel, build) => {
    const platform = build.file(build.target.kernel(build.sdks, build.mode).platform);
    const file = await build.step({ name: "own", cache: false, async run(step) {
      const args = ["--platform", platform.path, "--no-link-platform", "-o", "app.dill", build.project.root + "/other.dart"];
      await step.exec({ ...build.sdks.dart.genKernel, args });
      return step.output("app.dill");
    } });
    return kernel ?? { file, platform, state: "unlinked" };
  });
} });`;

const project = (plugins: string, files = {}) =>
  dartProject({
    "bin/app.dart": PROGRAM,
    "other.dart": printing("'other ' + word()", "String word() => 'plain';"),
    "dart-build.config.ts": `import { appendFileSync } from "node:fs";
import { definePlugin, Stage } from "dart-build";
${MINE}
${OWN_FRONTEND}
export default { plugins: [${plugins}] };`,
    ...files,
  });

describe.each([
  ["a plugin's taps", "mine", "defined inserted transformed"],
  ["transforms that are switched off", 'mine, ["transforms", false]', "defined inserted plain"],
  ["a plugin in place of the front end", "mine, own", "other transformed"],
])("one config means the same everywhere: %s", (_, plugins, expected) => {
  test.each(Object.keys(MODES))("%s", async (mode) => {
    const app = project(plugins);
    expect(await MODES[mode](app)).toBe(expected);
    expect(readFileSync(join(app, "hooks.log"), "utf8")).toBe("run compileKernel ");
  });
});

describe("a compileKernel tap never gets a delta unawares", () => {
  const word = (text: string) => ({ "lib/word.dart": `String word() => '${text}';` });
  const app = (incremental: boolean) =>
    dartProject({
      ...word("first"),
      "notes.txt": "1",
      "bin/app.dart": `import 'dart:async';\nimport '../lib/word.dart';
void main() { Timer.periodic(Duration(milliseconds: 50), (_) => print(word())); }`,
      "dart-build.config.ts": `export default { plugins: [{ name: "mine", incremental: ${incremental}, apply({ hooks }) {
  hooks.compileKernel.tap("mine", (kernel) => console.error(kernel.delta ? "saw a delta" : "saw the program"));
  hooks.reload.tap("mine", () => console.error("saw a reload"));
} }, { name: "reader", apply({ hooks }) { hooks.run.tap("reader", (build) => build.track("notes.txt")); } }] };`,
    });

  test("run --watch restarts, and names the plugin", async () => {
    const dir = app(false);
    const run = liveCli(dir, ["run", "--watch"]);
    await run.next(/first\n/);
    writeTree(dir, word("second"));
    await run.next(/Plugin "mine" needs the whole program[\s\S]*?Restarted[\s\S]*?second\n/);
    expect(run.seen.all).not.toMatch(/saw a/);
  });

  test("an incremental one gets it; a file that another plugin read still restarts", async () => {
    const dir = app(true);
    const run = liveCli(dir, ["run", "--watch"]);
    await run.next(/first\n/);
    writeTree(dir, word("second"));
    await run.next(/saw a delta\n[\s\S]*?saw a reload\n[\s\S]*?Reloaded/);
    expect(run.seen.all).not.toContain("Restarted");
    writeTree(dir, { "notes.txt": "22" });
    await run.next(/notes.txt changed[\s\S]*?Restarted/);
  });

  test("the shim answers with the whole program, and names the plugin", async () => {
    const dir = app(false);
    const server = liveCli(dir, [...shimArgs, "--output-dill", "out.dill"]);
    server.type("compile bin/app.dart\naccept\n");
    await server.next(/ out.dill 0\n/);
    writeTree(dir, word("second"));
    server.type(`recompile bin/app.dart key\nfile://${dir}/lib/word.dart\nkey\n`);
    await server.next(/Plugin "mine" needs the whole program[\s\S]*? out.dill 0\n/);
    expect(readFileSync(join(dir, "out.dill")).includes("second")).toBe(true);
    expect(server.seen.all).not.toMatch(/saw a/);
  });
});
