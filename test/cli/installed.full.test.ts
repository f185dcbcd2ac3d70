import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { testEnv } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { configWith, helloProject } from "../support/programs.ts";

const NPM = ["--prefer-offline", "--no-audit", "--no-fund"];

describe.runIf(has("git", "npm"))("installed outside the checkout", () => {
  // A copy, since packing rebuilds `dist` under the other tests.
  const source = tempDir();
  beforeAll(async () => {
    const listed = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
      cwd: root,
    });
    for (const file of listed.stdout.split("\0"))
      if (file && existsSync(join(root, file))) cpSync(join(root, file), join(source, file));
    const git = (...args) =>
      execa("git", ["-c", "user.name=test", "-c", "user.email=test@localhost", ...args], { cwd: source });
    await git("init");
    await git("add", ".");
    await git("commit", "-m", "Copy");
  });

  async function installAndBuild(spec: string) {
    const home = tempDir({ "package.json": '{ "type": "module" }' });
    await execa("npm", ["install", ...NPM, spec], { cwd: home });
    const body = `parseOptions("mine", z.object({}), {}); hooks.transformKernel.tap("mine", () => {});`;
    const app = helloProject(
      configWith(body, 'import { parseOptions } from "dart-build"; import * as z from "zod";'),
    );
    const args = ["run", "--release", "--offline"];
    const { stdout } = await execa(join(home, "node_modules/.bin/dart-build"), args, {
      cwd: app,
      env: testEnv,
    });
    expect(stdout).toBe("hello");
    return home;
  }

  test("from a git URL", { timeout: 900_000 }, async () => {
    await installAndBuild(`git+${pathToFileURL(source)}`);
  });

  test("from npm pack, with its types and licences, and no package that is bundled", {
    timeout: 900_000,
  }, async () => {
    symlinkSync(join(root, "node_modules"), join(source, "node_modules"));
    await execa("npm", ["pack"], { cwd: source });
    const home = await installAndBuild(
      join(
        source,
        readdirSync(source).find((name) => name.endsWith(".tgz")),
      ),
    );

    const installed = readdirSync(join(home, "node_modules")).filter((name) => !name.startsWith("."));
    const { dependencies } = JSON.parse(
      readFileSync(join(home, "node_modules/dart-build/package.json"), "utf8"),
    );
    expect(Object.keys(dependencies)).toEqual(["esbuild", "undici"]);
    expect(installed.length).toBeLessThan(15);
    const notices = readFileSync(join(home, "node_modules/dart-build/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
    for (const name of ["commander", "d3-hierarchy", "tapable", "zod"])
      expect(notices).toMatch(new RegExp(`^${name} [\\d.]+ \\(.*\\)\\n\\n[^]{0,100}Copyright`, "m"));

    writeTree(home, {
      "use.ts": `import { build, defineConfig } from "dart-build";
import { readProgram } from "dart-build/kernel";
import { loadSnapshotFile } from "dart-build/snapshot";
// @ts-expect-error The types are real ones.
defineConfig({ format: "zip" });
export const functions = [build, readProgram, loadSnapshotFile];
`,
    });
    const types = ["--typeRoots", join(root, "node_modules/@types"), "--types", "node"];
    await execa(
      join(root, "node_modules/.bin/tsc"),
      ["--strict", "--module", "nodenext", ...types, "use.ts"],
      { cwd: home },
    );
    const script = 'console.log((await import("./use.js")).functions.map((it) => typeof it).join())';
    const { stdout } = await execa(process.execPath, ["--input-type=module", "-e", script], { cwd: home });
    expect(stdout).toBe("function,function,function");
  });
});
