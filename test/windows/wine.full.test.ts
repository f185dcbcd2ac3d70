import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { constants, root } from "../../scripts/constants.ts";
import { cliPath, dartProject } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { useWine, windowsPath } from "./wine.ts";

describe.runIf(has("wine", "wineserver"))("on Node for Windows", () => {
  const node = useWine();
  const installation = tempDir({ "package.json": "{}" });
  const probe = join(installation, "probe.mjs");
  symlinkSync(join(root, "dist"), join(installation, "dist"));
  buildSync({
    ...{ entryPoints: [join(import.meta.dirname, "probe.ts")], outfile: probe, define: constants() },
    ...{ bundle: true, platform: "node", format: "esm" },
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
  });

  test.each([
    ["a variable replaces one that differs only in case", "variables", "MIXED,new"],
    ["cancelling a batch file ends its child", "cancel", "ended"],
    ["killing dart-build ends a batch file's child", "kill", "ended"],
    [
      "a batch file gets its arguments as text, or not at all",
      "arguments",
      [["a b", "x&y"], "tool-argument-unsafe", "tool-arguments-too-long"],
    ],
    ["a running program can be replaced", "running", "new"],
    ["a file that is open for a moment is replaced after that", "scanned", "new"],
    ["sources reach the compiler without junctions", "mirror", ["one", "two"]],
    ["paths ignore case, and keep drives apart", "paths", [true, false, "lib/a.dart"]],
  ])("%s", async (_, name, expected) => {
    expect(await node(tempDir(), [windowsPath(probe), name])).toBe(JSON.stringify(expected));
  });

  test('run finds the SDK through a variable that is spelt "Path"', async () => {
    const tools = ["dart.exe", "dartaotruntime.exe", "snapshots/frontend_server_aot.dart.snapshot"];
    const sdk = tempDir({
      version: "3.12.1",
      ...Object.fromEntries(tools.map((name) => [`bin/${name}`, ""])),
    });
    const app = dartProject({
      "bin/app.dart": "void main() {}",
      "start.cjs": `const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^path$/i.test(name)));
        env.Path = process.argv[2];
        require("child_process").spawnSync(process.execPath, process.argv.slice(3), { env, stdio: "inherit" });`,
    });
    const output = await node(app, [
      "start.cjs",
      windowsPath(join(sdk, "bin")),
      windowsPath(cliPath),
      "run",
      "--offline",
      "--verbose",
    ]);
    expect(output).toContain(windowsPath(join(sdk, "bin/dart.exe")));
  });
});
