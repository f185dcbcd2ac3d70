import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { cli, cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";

const noSdk = { env: { DART_SDK: join(tempDir(), "absent") } };

describe.runIf(has("clang", "ld.lld"))("dart-build compress", () => {
  test("needs no Dart SDK, and changes nothing the second time", async () => {
    const dir = tempDir();
    const { snapshot } = await sass("android-arm64");
    const first = await cliJson(dir, ["compress", snapshot, "--out", "one.so"], noSdk);
    expect(first).toMatchObject({
      ok: true,
      status: "compressed",
      artifact: join(dir, "one.so"),
      before: { bytes: statSync(snapshot).size },
      after: { bytes: statSync(join(dir, "one.so")).size },
      diagnostics: [],
    });
    const zipped = deflateRawSync(readFileSync(join(dir, "one.so"))).length;
    expect(first.after.zippedBytes / zipped).toBeCloseTo(1, 2);
    const second = await cli(dir, ["compress", "one.so", "--out", "two.so"], noSdk);
    expect([second.exitCode, second.stdout]).toEqual([0, expect.stringContaining("already compressed")]);
    expect(readFileSync(join(dir, "two.so")).equals(readFileSync(join(dir, "one.so")))).toBe(true);
  });

  test("says that a framework must be signed, and how much of the saving was its signature", async () => {
    const dir = tempDir({ "My App.framework/App": readFileSync((await sass("darwin-arm64")).snapshot) });
    const { stdout, stderr } = await cli(
      dir,
      ["compress", "My App.framework", "--out", "My App.framework"],
      noSdk,
    );
    expect(stdout).toMatch(
      /from 5\.62 MB to 4\.\d+ MB \(-1\d\.\d%\)\.\n43\.7 kB of the saving is its old signature/,
    );
    expect(stderr).toContain("codesign --force --sign IDENTITY 'My App.framework'");
  });
});
