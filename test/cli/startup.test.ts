import { cpSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { constants, root } from "../../scripts/constants.ts";
import { built, testEnv } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { filesUnder, helloProject } from "../support/programs.ts";

test("an installation that has moved still has its cache hits", async () => {
  const [app, home, XDG_CACHE_HOME] = [helloProject(), tempDir(), tempDir()];
  for (const name of ["dist", "package.json"])
    cpSync(join(root, name), join(home, "old", name), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(home, "node_modules"));
  const frontend = async (installation: string) => {
    const args = [join(home, installation, "dist/cli.js"), "debug", "--offline", "--json"];
    const { stdout } = await execa(process.execPath, args, { cwd: app, env: { ...testEnv, XDG_CACHE_HOME } });
    return JSON.parse(stdout).steps.find(({ name }) => name === "frontend");
  };
  expect(await frontend("old")).toMatchObject({ cached: false });
  renameSync(join(home, "old"), join(home, "new"));
  expect(await frontend("new")).toMatchObject({ cached: true });
});

test("another release is served none of this one's results", async () => {
  const [app, home] = [helloProject(), tempDir()];
  await built(app, ["debug", "--offline"]);
  for (const name of ["dist", "package.json"])
    cpSync(join(root, name), join(home, name), { recursive: true });
  const [program, digest] = [join(home, "dist/program.cjs"), JSON.parse(constants().DART_BUILD_CODE_DIGEST)];
  writeFileSync(program, readFileSync(program, "utf8").replaceAll(digest, "0".repeat(64)));
  const { stdout } = await execa(
    process.execPath,
    [join(home, "dist/cli.js"), "debug", "--explain", "--json"],
    {
      cwd: app,
      env: { ...testEnv, XDG_CACHE_HOME: tempDir() },
    },
  );
  expect(JSON.parse(stdout).steps.find(({ name }) => name === "frontend")).toMatchObject({
    cached: false,
    reason: expect.stringContaining("dart-build changed"),
  });
});

test("damaged bytecode is replaced", async () => {
  const [app, env] = [helloProject(), { XDG_CACHE_HOME: tempDir() }];
  await built(app, ["debug", "--offline"], { env });
  const [file] = filesUnder(join(env.XDG_CACHE_HOME, "dart-build/startup"));
  const damaged = readFileSync(file).fill(0xff, 10_000, 500_000);
  writeFileSync(file, damaged);
  expect((await built(app, ["debug"], { env })).ran).toEqual([]);
  expect(readFileSync(file).equals(damaged)).toBe(false);
});

test("a compiled config is not kept in the temporary folder, where others may write", async () => {
  const app = helloProject({ "dart-build.config.ts": "export default {} as const;" });
  const env = { TMPDIR: tempDir(), XDG_CACHE_HOME: tempDir() };
  await built(app, ["debug", "--offline"], { env });
  expect(readdirSync(env.TMPDIR)).toEqual([]);
});
