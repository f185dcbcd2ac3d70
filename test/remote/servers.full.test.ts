import { existsSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { loadSnapshotFile } from "../../src/snapshot/index.ts";
import { built, cli, cliJson, runBuilt } from "../support/cli.ts";
import { copyExample } from "../support/example.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { flutterSdk, installGenSnapshots, SIGNING_IDENTITY } from "../support/flutter-sdk.ts";
import { has } from "../support/needs.ts";
import { childrenOf } from "../support/processes.ts";
import { digestsUnder, helloProject, printing } from "../support/programs.ts";
import { sass } from "../support/sass.ts";
import { sdk } from "../support/sdks.ts";
import { codes, flutterApp, llvm } from "../targets/support.ts";
import { installFarm } from "./support/install.ts";
import { ALL, createGate, macScript, onWorker, PASS_GATE, shoutProject } from "./support/project.ts";
import { startProxy } from "./support/proxy.ts";
import { INSTANCE, startBuildGrid, startCasd } from "./support/servers.ts";
import { startWorker } from "./support/worker.ts";

const canRun = process.platform === "linux" && has("micromamba", "clang", "ld.lld");
const gate = createGate();
const mounts = { ...gate.mounts, readOnly: { "/dart": sdk.root } };
let casd: Awaited<ReturnType<typeof startCasd>>;
let grid: Awaited<ReturnType<typeof startBuildGrid>>;
let linuxWorker: Awaited<ReturnType<typeof startWorker>>;

beforeAll(async () => {
  if (!canRun) return;
  await installFarm();
  [casd, grid] = await Promise.all([startCasd(tempDir(), mounts), startBuildGrid(tempDir())]);
  linuxWorker = await startWorker(grid, tempDir(), "linux", mounts);
});
afterAll(async () => {
  await linuxWorker?.kill();
  await Promise.all([casd?.kill(), grid?.kill()]);
});

const SERVERS = {
  "buildbox-casd": () => ({ port: casd.port, settings: { url: casd.url } }),
  BuildGrid: () => ({
    port: grid.port,
    settings: { url: grid.url, instance: INSTANCE, platforms: { default: { pool: "linux" } } },
  }),
};
const configure = (app: string, config: object) =>
  writeTree(app, { "dart-build.config.json": JSON.stringify(config) });
const withCache = (dir = tempDir(), more = {}) => ({ env: { DART_BUILD_CACHE_DIR: dir, ...more } });

describe.runIf(canRun).each(Object.entries(SERVERS))("%s", (_, server) => {
  test("a real program's release is the local one, byte for byte, and one URL is its cache too", async () => {
    const { example, files } = await localRelease();
    const app = configure(copyExample(), {
      remoteExecutor: server().settings,
      remoteCache: server().settings.url,
    });
    const machine = withCache(tempDir(), { DART_BUILD_REMOTE_CACHE_UPLOAD: "1" });
    const remote = await built(app, [...RELEASE, ...ALL], machine);
    expect([onWorker(remote), codes(remote)]).toEqual([["tfa", "gen_snapshot"], []]);
    expect(digestsUnder(join(app, "build"))).toEqual(files);
    expect((await runBuilt(remote)).stdout).toBe((await runBuilt(example)).stdout);
    expect((await built(app, RELEASE, machine)).ran).toEqual([]);

    const another = await built(app, RELEASE, withCache());
    const downloaded = another.steps.flatMap(({ name, from }) => (from === "remote" ? [name] : []));
    expect(downloaded).toEqual(expect.arrayContaining(["frontend", "tfa", "gen_snapshot"]));
    expect([digestsUnder(join(app, "build")), codes(another)]).toEqual([files, []]);
  });

  test.each([
    ["an input", (size: number) => size === 37],
    ["the action itself", () => true],
  ])("%s is sent again after an eviction", async (_, isEvicted) => {
    const proxy = await startProxy(server().port, {
      // To the client, this is a blob that goes between its question and the run.
      response: ({ method, index }, { missingBlobDigests }) =>
        method === "FindMissingBlobs" && index === 0
          ? { missingBlobDigests: missingBlobDigests.filter(({ sizeBytes }) => !isEvicted(sizeBytes)) }
          : undefined,
    });
    onTestFinished(proxy.close);
    const { root, shouted } = shoutProject({ ...server().settings, url: proxy.url }, { forMac: true });
    expect(shouted(await built(root, ["debug"]))).toBe("there");
    expect(proxy.callsOf("Execute").length).toBe(2);
  });

  test("broken streams go on, and the tool runs once", async () => {
    let received = 0;
    const proxy = await startProxy(server().port, {
      request(call) {
        if (call.method === "Write" && call.requests.length === 3 && !broken.has("Write")) breakOff(call);
      },
      response(call, { done, data }) {
        if (call.method === "Execute" && (done || broken.has("named"))) breakOff(call);
        if (call.method === "Execute") broken.add("named");
        if (call.method !== "Read" || !call.requests[0].resourceName.endsWith(`/${text.length}`)) return;
        if (received > 0 && !broken.has("Read")) breakOff(call);
        else received += data.length;
      },
    });
    onTestFinished(proxy.close);
    const broken = new Set();
    const breakOff = (call) => {
      broken.add(call.method);
      call.fail("UNAVAILABLE");
    };
    const settings = { ...server().settings, url: proxy.url };
    const { root, text, shouted } = shoutProject(settings, { forMac: true, lines: 150_000 });
    expect(shouted(await built(root, ["debug"]))).toBe("there");
    expect([...broken]).toEqual(["Write", "named", "Execute", "Read"]);
    expect(proxy.callsOf("WaitExecution").length).toBe(1);
    expect(proxy.callsOf("Read").at(-1).requests[0].readOffset).toBeGreaterThan(0);
    expect(received).toBe(text.length);
  });

  test("Ctrl-C ends the tool on the worker", async () => {
    const { root } = shoutProject(server().settings, { forMac: true });
    gate.close();
    const running = cli(root, ["debug"]);
    let log = "";
    running.stderr.on("data", (text) => (log += text));
    await gate.reached();
    await vi.waitFor(() => expect(log).toMatch(/shout (waiting|running)/), { timeout: 60_000 });
    expect(heldTools()).not.toEqual([]);
    running.kill("SIGINT");
    expect((await running).exitCode).toBe(130);
    await vi.waitFor(() => expect(heldTools()).toEqual([]), { timeout: 60_000, interval: 200 });
  });
});

const RELEASE = ["release", "--obfuscate", "--split-debug-info", "build/symbols"];
let reference: Promise<{ example; files }> | undefined;
function localRelease() {
  const app = copyExample();
  reference ??= built(app, RELEASE).then((example) => ({ example, files: digestsUnder(join(app, "build")) }));
  return reference;
}

/** The processes under this one whose command matches. */
function descendants(pattern: RegExp, pid = process.pid): number[] {
  return childrenOf(pid).flatMap((child) =>
    pattern.test(child.command) ? [child.pid] : descendants(pattern, child.pid),
  );
}
const heldTools = () => descendants(/^\S*sh \.\.\/inputs\/0\//);

describe.runIf(canRun)("BuildGrid's queue", () => {
  test("no tool waits in it for ever, and the log says that it waits", async () => {
    const platforms = { default: { pool: "nobody" } };
    const settings = { url: grid.url, instance: INSTANCE, platforms, queueTimeoutSeconds: 1 };
    const { exitCode, stderr } = await cli(shoutProject(settings, { forMac: true }).root, ["debug"]);
    expect(exitCode).toBe(3);
    expect(stderr).toMatch(/shout uploading \d+ B\n.*shout queued for a worker\n/s);
    expect(stderr).toMatch(/no worker took the action in 1 s.*a worker has pool=nobody/s);
  });

  test("a property that the server does not know is named", async () => {
    const settings = { url: grid.url, instance: INSTANCE, platforms: { default: { colour: "red" } } };
    const { error } = await cliJson(shoutProject(settings, { forMac: true }).root, ["debug"]);
    expect(error).toMatchObject({
      code: "remote-execution-failed",
      message: expect.stringContaining("colour"),
    });
  });
});

describe.runIf(canRun)("ios-arm64 on BuildGrid", () => {
  const IOS = ["release", "--target", "ios-arm64"];
  const [mac, flutter, app] = [flutterSdk(), flutterSdk(), flutterApp()];
  const platforms = { default: { pool: "linux" }, "ios-arm64": { pool: "mac" } };
  /** A PATH without LLVM. */
  const bare = { env: { FLUTTER_ROOT: flutter.root, PATH: tempDir() } };
  let macWorker: typeof linuxWorker;

  // The stand-ins for a Mac's programs are in the Mac worker's sandbox, and in no other.
  beforeAll(async () => {
    await installGenSnapshots(mac);
    const standIn = join(mac.engine, "ios-release/gen_snapshot_arm64");
    writeTree(flutter.engine, { "ios-release/gen_snapshot_arm64": macScript(`exec '${standIn}' "$@"`) });
    const bin = tempDir();
    for (const name of ["xcrun", "codesign"]) symlinkSync(join(mac.root, "xcode/bin", name), join(bin, name));
    // The sandbox has the real /usr/bin at /bin too.
    for (const path of readdirSync("/usr/bin")
      .map((name) => `/usr/bin/${name}`)
      .filter(existsSync))
      symlinkSync(realpathSync(path).replace("/usr/bin/", "/bin/"), join(bin, basename(path)));
    const needed = [process.execPath, sdk.root, (await sass("darwin-arm64")).snapshot];
    const same = needed.flatMap((path) => (path.startsWith("/usr/") ? [] : [[path, path]]));
    macWorker = await startWorker(grid, tempDir(), "mac", {
      readOnly: { "/usr/bin": bin, ...Object.fromEntries(same) },
      writable: { [mac.root]: mac.root },
    });
    configure(app, { remoteExecutor: { url: grid.url, instance: INSTANCE, platforms } });
    return macWorker.kill;
  });

  test("the compiler goes to the worker that its properties choose, and TFA to another", async () => {
    const before = linuxWorker.taken;
    const report = await built(app, [...IOS, ...ALL, "--no-sign"], { env: { FLUTTER_ROOT: flutter.root } });
    expect([onWorker(report), codes(report)]).toEqual([["tfa", "ask gen_snapshot", "gen_snapshot"], []]);
    expect([linuxWorker.taken > before, macWorker.taken > 0]).toEqual([true, true]);
    expect(mac.calls("gen_snapshot_arm64").at(-1).args).toContain("--macho=./App.framework/App");

    const out = tempDir();
    await built(app, [...IOS, "--no-sign", "--out", out], { env: { FLUTTER_ROOT: mac.root } });
    expect(digestsUnder(dirname(report.artifact))).toEqual(digestsUnder(join(out, "ios-arm64")));
  });

  test("without LLVM, the worker's Xcode extracts the dSYM, strips, compresses and signs", async () => {
    const report = await built(app, [...IOS, "--compress", "--sign", SIGNING_IDENTITY], bare);
    expect([onWorker(report), codes(report)]).toEqual([["gen_snapshot", "strip", "compress", "sign"], []]);
    const binary = join(report.artifact, "App");
    const [snapshot] = (await loadSnapshotFile(binary)).snapshots;
    expect(snapshot).toMatchObject({ os: "ios", cpu: "arm64", compression: { kind: "fast" } });
    const uuidOf = async (file: string) =>
      /[\dA-F-]{36}/.exec(await llvm("llvm-dwarfdump", "--uuid", file))[0];
    expect(await uuidOf(`${report.artifact}.dSYM`)).toBe(await uuidOf(binary));
    const seal = readFileSync(join(report.artifact, "_CodeSignature/CodeResources"), "utf8");
    expect(seal).toMatch(new RegExp(`^${SIGNING_IDENTITY}\n[^]* flutter_assets/assets/note.txt\n`));
  });

  test("another Xcode, named by a property, has results of its own", async () => {
    const other = { ...platforms, "ios-arm64": { pool: "newer" } };
    const remoteExecutor = { url: grid.url, instance: INSTANCE, platforms: other, queueTimeoutSeconds: 0.5 };
    const report = await cliJson(configure(app, { remoteExecutor }), IOS, bare);
    expect(report.error.message).toContain("no worker took the action");
  });
});

describe.runIf(canRun)("killed while gen_snapshot runs", () => {
  // The real one, behind the gate. It leaves half a file first, as one that is killed does.
  const genSnapshot = join(tempDir(), "gen_snapshot");
  const script = `#!/bin/sh\necho half > app.so\n${PASS_GATE}\n[ -d /dart ] && sdk=/dart || sdk='${sdk.root}'\nexec "$sdk/bin/utils/gen_snapshot" "$@"\n`;
  writeFileSync(genSnapshot, script, { mode: 0o755 });
  const app = helloProject({ "bin/app.dart": printing("'whole'") });
  const AOT = ["release", "--format", "aot", "--gen-snapshot", genSnapshot];
  let expected: Buffer | undefined;
  let round = 0;

  /** Builds with a gen_snapshot that no cache knows, and calls `kill` once that has started. */
  async function buildAndKill(remoteExecutor: object, kill: () => Promise<unknown>) {
    expected ??= readFileSync((await built(app, AOT)).artifact);
    writeFileSync(genSnapshot, `${script}# ${++round}\n`);
    gate.close();
    const building = built(configure(app, { remoteExecutor }), [...AOT, ...ALL, "--out", tempDir()]);
    await gate.reached();
    await kill();
    const report = await building;
    expect(readFileSync(report.artifact).equals(expected)).toBe(true);
    return [onWorker(report), codes(report)];
  }

  test("buildbox-casd's runner: the action is run again", async () => {
    const kill = async () => process.kill(descendants(/^\S*buildbox-run /, casd.pid)[0], "SIGKILL");
    expect(await buildAndKill({ url: casd.url }, kill)).toEqual([["gen_snapshot"], []]);
  });

  test("a worker of BuildGrid: another finishes the action", async () => {
    const replace = async () => {
      await linuxWorker.kill();
      linuxWorker = await startWorker(grid, tempDir(), "linux", mounts);
    };
    expect(await buildAndKill(SERVERS.BuildGrid().settings, replace)).toEqual([["gen_snapshot"], []]);
  });

  test("buildbox-casd, which is started again: the action is sent again", async () => {
    expect(await buildAndKill({ url: casd.url }, () => casd.kill().then(casd.start))).toEqual([
      ["gen_snapshot"],
      [],
    ]);
  });

  // No test can use BuildGrid after this one.
  test("BuildGrid, for good: the tool runs here", async () => {
    const settings = { ...SERVERS.BuildGrid().settings, timeoutSeconds: 6 };
    expect(await buildAndKill(settings, grid.server.kill)).toEqual([[], ["remote-fallback"]]);
  });
});
