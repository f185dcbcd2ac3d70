import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import yazl from "yazl";
import { cli, cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { serve } from "../support/http.ts";
import { helloProject, printed, sha256 } from "../support/programs.ts";
import { olderSdk, sdk } from "../support/sdks.ts";

/** A machine with no SDK anywhere. */
const bare = (cache = tempDir()) => ({ DART_SDK: undefined, PATH: "", XDG_CACHE_HOME: cache, HOME: cache });

describe("finding the Dart SDK", () => {
  const found = async (env, dir = tempDir(), ...flags: string[]) =>
    (await cliJson(dir, ["doctor", ...flags], { env: { ...bare(), ...env } })).dart;

  test("the flag, then the environment, then the config, then PATH", async () => {
    const configured = tempDir({ "dart-build.config.json": JSON.stringify({ dartSdk: olderSdk.root }) });
    const PATH = join(sdk.root, "bin");
    expect((await found({ PATH })).version).toBe(sdk.version);
    expect((await found({ PATH }, configured)).version).toBe(olderSdk.version);
    expect((await found({ DART_SDK: sdk.root }, configured)).version).toBe(sdk.version);
    expect((await found({ DART_SDK: sdk.root }, tempDir(), "--dart-sdk", olderSdk.root)).version).toBe(
      olderSdk.version,
    );
  });

  test("through symlinks, and through Flutter's wrapper", async () => {
    const dir = tempDir({
      "flutter/bin/dart": "#!/bin/sh\n",
      "flutter/bin/cache/.keep": "",
      "links/.keep": "",
    });
    chmodSync(join(dir, "flutter/bin/dart"), 0o755);
    symlinkSync(olderSdk.root, join(dir, "flutter/bin/cache/dart-sdk"));
    symlinkSync(sdk.dart, join(dir, "links/dart"));
    expect(await found({ PATH: join(dir, "links") })).toMatchObject({ root: sdk.root, foundThrough: "PATH" });
    expect((await found({ PATH: join(dir, "flutter/bin") })).version).toBe(olderSdk.version);
  });

  test("last, the newest that was installed", async () => {
    const cache = tempDir({ "dart-build/sdks/9.9.9/half": "" });
    for (const { version, root } of [sdk, olderSdk])
      symlinkSync(root, join(cache, "dart-build/sdks", version));
    expect(await found(bare(cache))).toMatchObject({ version: sdk.version, kernelFormat: 130 });
  });

  test.each([
    [{}, "dart-sdk-not-found"],
    [{ DART_SDK: "/no/such/sdk", PATH: join(sdk.root, "bin") }, "dart-sdk-invalid"],
  ])("none, given %j", async (env, code) => {
    for (const command of ["release", "doctor"]) {
      const report = await cliJson(helloProject(), [command], { env: { ...bare(), ...env } });
      expect(report).toMatchObject({ ok: false, exitCode: 3, error: { code } });
    }
  });
});

test("doctor gives a fix for all that cannot be done", async () => {
  const env = { ...bare(), DART_SDK: sdk.root };
  const { targets, features, exitCode } = await cliJson(helloProject(), ["doctor"], { env });
  const all = [...targets, ...features];
  expect(exitCode).toBe(0);
  expect(all.filter(({ ok }) => ok).map(({ name }) => name)).toEqual([
    "linux-x64",
    "web-js",
    "web-wasm",
    "kernel transforms",
  ]);
  const { stdout } = await cli(helloProject(), ["doctor"], { env });
  for (const { problems } of all.filter(({ ok }) => !ok))
    expect(stdout).toContain(`fix: ${problems[0].hint}`);
});

test("doctor names a kernel format that transforms cannot read", async () => {
  const platform = "lib/_internal/vm_platform_product.dill";
  const relabelled = readFileSync(join(sdk.root, platform));
  relabelled.writeUInt32BE(999, 4);
  const DART_SDK = tempDir({ [platform]: relabelled });
  symlinkSync(join(sdk.root, "bin"), join(DART_SDK, "bin"));
  const { dart, features } = await cliJson(helloProject(), ["doctor"], { env: { ...bare(), DART_SDK } });
  expect(dart.kernelFormat).toBe(999);
  expect(features.find(({ name }) => name === "kernel transforms")).toMatchObject({
    ok: false,
    problems: [{ code: "kernel-format-unsupported", message: expect.stringMatching(/3\.12\.1.*format 999/) }],
  });
});

describe("sdk install, from a server with the official layout", () => {
  const PARTS = [
    "bin/dart",
    "bin/dartaotruntime",
    "bin/utils/gen_snapshot",
    "bin/snapshots/frontend_server_aot.dart.snapshot",
    "bin/snapshots/gen_kernel_aot.dart.snapshot",
    "lib/_internal/vm_platform_product.dill",
  ];
  const PATH = `/dart-archive/channels/stable/release/3.12.1/sdk/dartsdk-linux-${process.arch}-release.zip`;
  let archive: Buffer;

  function zipOf(parts: string[]) {
    const zip = new yazl.ZipFile();
    for (const part of parts) zip.addFile(join(sdk.root, part), `dart-sdk/${part}`, { compress: false });
    zip.addBuffer(Buffer.from("3.12.1\n"), "dart-sdk/version");
    zip.end();
    return buffer(zip.outputStream);
  }

  async function install(body: Buffer, checksum = sha256(body), version = "3.12.1") {
    const files = { [PATH]: body, [`${PATH}.sha256sum`]: `${checksum} *dartsdk.zip\r\n` };
    const { url } = await serve((request, response) =>
      response.writeHead(request.url in files ? 200 : 404).end(files[request.url]),
    );
    const env = { ...bare(), DART_BUILD_SDK_MIRROR: url };
    const run = () => cliJson(tempDir(), ["sdk", "install", version], { env });
    return { ...(await run()), env, run, sdks: join(env.XDG_CACHE_HOME, "dart-build/sdks") };
  }

  beforeAll(async () => {
    archive = await zipOf(PARTS);
  });

  test("gives an SDK that builds, once", async () => {
    const { root, installed, env, run } = await install(archive);
    expect(installed).toBe(true);
    expect(readFileSync(join(root, "bin/dart")).equals(readFileSync(sdk.dart))).toBe(true);
    expect(
      await printed(
        helloProject(),
        ["release", join(tempDir({ "a.dart": "main() => print(1);" }), "a.dart")],
        { env },
      ),
    ).toBe("1");
    expect((await run()).installed).toBe(false);
  });

  test.each([
    ["does not match its checksum", () => install(archive.subarray(0, 1000), sha256(archive))],
    ["answered 404", () => install(archive, undefined, "3.99.0")],
    ["central directory", () => install(Buffer.from("<html>Sign in to this network first.</html>"))],
    ["lacks the compilers", async () => install(await zipOf([]))],
    [
      "invalid relative path",
      async () =>
        install(
          Buffer.from((await zipOf([])).toString("latin1").replaceAll("dart-sdk/", "../../../"), "latin1"),
        ),
    ],
  ])("installs nothing if: %s", async (reason, attempt) => {
    const { error, exitCode, sdks, env } = await attempt();
    expect([exitCode, error.code]).toEqual([1, "sdk-install-failed"]);
    expect(error.message).toContain(reason);
    expect(readdirSync(sdks)).toEqual([]);
    expect(existsSync(join(env.HOME, "version"))).toBe(false);
  });

  test("a version is not a path", async () => {
    expect((await install(archive, undefined, "../3.12.1")).error.code).toBe("sdk-version-invalid");
  });

  test("with no version, it tries the latest and then one that is known", async () => {
    const asked: string[] = [];
    const { url } = await serve((request, response) => {
      asked.push(request.url.split("/")[5]);
      response.writeHead(request.url.endsWith("latest/VERSION") ? 200 : 404).end('{"version": "3.99.0"}');
    });
    await cliJson(tempDir(), ["sdk", "install"], { env: { ...bare(), DART_BUILD_SDK_MIRROR: url } });
    expect([...new Set(asked)]).toEqual(["latest", "3.99.0", "3.12.1"]);
  });
});

test.each(["", "Library"])("an SDK that conda puts in its folder %j gets a version file", async (folder) => {
  const PATH = tempDir({
    micromamba: `#!/bin/sh
while [ "$1" != --prefix ]; do shift; done
/bin/mkdir -p "$2/${folder}" && /bin/ln -s "${sdk.root}/bin" "${sdk.root}/lib" "$2/${folder}"`,
  });
  chmodSync(join(PATH, "micromamba"), 0o755);
  // If conda failed, the next source would be the official archive, which no test may reach.
  const { url } = await serve((_, response) => response.writeHead(403).end());
  const env = { ...bare(), PATH, HTTPS_PROXY: url, https_proxy: url };
  const { root } = await cliJson(tempDir(), ["sdk", "install", sdk.version], { env });
  expect(readFileSync(join(root, "version"), "utf8")).toBe(`${sdk.version}\n`);
});
