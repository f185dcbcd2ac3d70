import { join } from "node:path";
import { expect, test } from "vitest";
import { hashFile } from "../../src/system/digest.ts";
import { built, cli } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { helloProject, printing } from "../support/programs.ts";
import { host } from "../support/systems.ts";
import { liveCli } from "../vm/live.ts";

const preloading = (script: string) => ({
  NODE_OPTIONS: `--require ${join(tempDir({ "a.cjs": script }), "a.cjs")}`,
});

test("the SDK's CPU decides the target, and not Node's, as under Rosetta", async () => {
  const env = preloading(
    'Object.defineProperty(process, "arch", { value: process.arch === "x64" ? "arm64" : "x64" })',
  );
  const app = helloProject();
  expect((await built(app, ["release", "--offline"], { env })).targets[0].target).toBe(host);
  expect((await cli(app, ["run", "--release", "--offline", "--quiet"], { env })).all).toBe("hello");
});

test("where no link can be made, a release is the same, and a watch sees edits", async () => {
  const env = preloading(
    'require("fs").symlinkSync = () => { throw Object.assign(new Error(), { code: "EPERM" }); }',
  );
  const app = helloProject();
  const args = ["release", "--offline", "--until", "kernel", "--no-cache"];
  const digest = async (options?) => hashFile((await built(app, args, options)).artifact).digest;
  expect(await digest({ env })).toEqual(await digest());

  const { next } = liveCli(app, ["run", "--release", "--watch", "--rerun", "--offline"], env);
  await next(/hello/, "stdout");
  writeTree(app, { "bin/app.dart": printing("'edited'") });
  await next(/edited/, "stdout");
});
