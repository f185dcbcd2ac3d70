import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { built, cli, cliJson, dartProject, runBuilt } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { sdk } from "../support/sdks.ts";

const SHOP = `class OutOfStock {}
class _Basket<T> {
  @pragma('vm:prefer-inline')
  void check(int count) {
    if (count < 5) throw OutOfStock();
  }
  @pragma('vm:never-inline')
  void add(int count) {
    check(count);
  }
}
Object basket(int count) => count > 9 ? 1 : _Basket<OutOfStock>();
void shop(int count) => _Basket<int>().add(count);
`;
const main = (word: string) => `import 'dart:io';
import 'package:app/shop.dart';
void main(List<String> args) {
  try { (basket(args.length) as dynamic).missing(); } catch (error) { stderr.writeln('${word} $error'); }
  shop(args.length);
}
`;
const FRAMES =
  /#0 +_Basket.check \(package:app\/shop.dart:5:\d+\)\n.*#1 +_Basket.add \(package:app\/shop.dart:9:5\)\n/;

describe.runIf(has("clang", "ld.lld", "llvm-symbolizer"))("symbolize", () => {
  const app = dartProject({
    "dart-build.config.yaml": "obfuscate: true\nsplitDebugInfo: symbols\n",
    "assembly.yaml": "plugins: [[aot, { route: assembly, splitDebugInfo: linked }]]\n",
    "lib/shop.dart": SHOP,
    "bin/app.dart": main("first"),
    "bin/other.dart": main("other"),
  });
  const crashOf = async (...args: string[]) =>
    (await runBuilt(await built(app, ["release", "--offline", ...args]))).stderr as string;
  const symbolize = (input: string, ...args: string[]) => cli(app, ["symbolize", ...args], { input });
  const idOf = (crash: string) => /build_id: '(\w+)'/.exec(crash)[1];
  const crashes = { first: "", other: "" };
  beforeAll(async () => {
    crashes.first = await crashOf();
    crashes.other = await crashOf("bin/other.dart", "--compress");
  });

  test("an earlier build keeps its symbols, and gets its inlined frames and its names back", async () => {
    expect(readdirSync(join(app, "symbols/by-build-id"))).toEqual([idOf(crashes.first)]);
    expect(crashes.first).not.toMatch(/Basket|OutOfStock|missing/);
    const { stdout, stderr, exitCode } = await symbolize(crashes.first);
    expect([exitCode, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(FRAMES);
    expect(stdout).toContain(
      "first NoSuchMethodError: Class '_Basket<OutOfStock>' has no instance method 'missing'.",
    );
    expect(stdout).toContain("Tried calling: missing()\nUnhandled exception:\nInstance of 'OutOfStock'\n");
  });

  test("a log may hold two builds, one of them compressed", async () => {
    const { traces, text } = await cliJson(app, ["symbolize"], {
      input: `${crashes.other}\n${crashes.first}`,
    });
    expect(traces.map(({ buildId }) => buildId)).toEqual([idOf(crashes.other), idOf(crashes.first)]);
    for (const { frames } of traces)
      expect(frames.slice(0, 2)).toMatchObject([
        { function: "_Basket.check", line: 5, inlined: true },
        { function: "_Basket.add", line: 9, inlined: false },
      ]);
    expect(text.match(/Instance of 'OutOfStock'/g)).toHaveLength(2);
  });

  test.each([
    ["threadtime, with CRLF and a BOM", "03-09 10:15:02.120  812  840 E flutter : ", "\r\n", "utf8"],
    ["brief, as PowerShell saves it", "E/flutter (  812): ", "\r\r\n", "utf16le"],
  ] as const)("logcat's format %s", async (_, prefix, end, encoding) => {
    const log = (text: string, end: string) => text.replace(/^/gm, prefix).replaceAll("\n", end);
    const dir = tempDir({ "crash.txt": Buffer.from(`\uFEFF${log(crashes.first, end)}`, encoding) });
    const { stdout } = await cli(dir, ["symbolize", "crash.txt", "--symbols", join(app, "symbols")]);
    expect(stdout).toBe(log((await symbolize(crashes.first)).stdout, "\n"));
  });

  const symbolsOfFirst = () => `symbols/by-build-id/${idOf(crashes.first)}/app.linux-x64.symbols`;
  const rewritten = (form) =>
    [...crashes.first.matchAll(/#(\d+) abs (\w+) virt (\w+) (\w+)\+(\w+)/g)]
      .map(([whole, depth, abs, virt, symbol, offset]) =>
        form({ whole, depth, abs, virt, symbol, offset: Number(offset) }),
      )
      .join("\n");
  const apple = ({ depth, abs, symbol, offset }) =>
    `${Number(depth)}   App   0x${abs} ${symbol.slice(1)} + ${Number(depth) === 0 ? offset : offset + 1}`;

  test.each([
    ["Crashlytics", ({ whole }) => `   at .${whole.replace(/abs \w+/, "abs 0")}(.java)`],
    [
      "a tombstone without ids",
      ({ depth, virt }) => `  #${depth} pc ${virt}  /data/app/x/base.apk!libapp.so (offset 0x4000)`,
    ],
    ["a part of Apple's report", apple],
  ])("%s has no build id, so its symbols must be named", async (_, form) => {
    expect((await symbolize(rewritten(form))).stderr).toContain("[crash-has-no-build-id]");
    const { exitCode, stdout } = await symbolize(rewritten(form), "--symbols", symbolsOfFirst());
    expect([exitCode, stdout]).toEqual([0, expect.stringMatching(FRAMES)]);
  });

  test("a tombstone and Apple's report name their build, and the frames of other libraries stay", async () => {
    const id = idOf(crashes.first);
    const native = "  #99 pc 0000000000001234  /lib/arm64/libflutter.so (BuildId: 1234)";
    const tombstone = rewritten(
      ({ depth, virt }) => `  #${depth} pc ${virt}  /lib/libapp.so (BuildId: ${id})`,
    );
    const images = `Binary Images:\n0x1000 - 0xffffffffffff App arm64  <${id}> /Runner.app/Frameworks/App.framework/App`;
    for (const log of [tombstone, `${rewritten(apple)}\n${images}`]) {
      const { exitCode, stdout } = await symbolize(`${log}\n${native}`);
      expect([exitCode, stdout]).toEqual([0, expect.stringMatching(FRAMES)]);
      expect(stdout).toContain(native);
    }

    const frames = [...crashes.first.matchAll(/virt (\w+)/g)].map(([, at]) => ({
      imageIndex: 0,
      imageOffset: Number(`0x${at}`),
    }));
    const usedImages = [{ base: 2 ** 32, size: 2 ** 30, uuid: id, name: "App", arch: "arm64" }];
    const ips = await symbolize(
      `{"bug_type":"309"}\n${JSON.stringify({ threads: [{ frames }], usedImages }, null, 2)}`,
    );
    expect([ips.exitCode, ips.stdout]).toEqual([0, expect.stringMatching(FRAMES)]);
    for (const place of ["<redacted>", "(Missing)"])
      expect((await symbolize(`0  App  0x7076d ${place}`)).stderr).toContain("[crash-frames-unread]");
  });

  test("without a build id, an address that the named symbols lack withholds every name", async () => {
    const named = ["--symbols", `symbols/by-build-id/${idOf(crashes.first)}/app.linux-x64.symbols`];
    const frames = crashes.first.match(/#\d+ abs.*/g).join("\n");
    expect(await symbolize(frames, ...named)).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining("symbols-unchecked"),
    });
    const stray = `${frames}\n#99 abs 0 _kDartIsolateSnapshotInstructions+0xffffff`;
    expect(await symbolize(stray, ...named)).toMatchObject({ exitCode: 1, stdout: "" });
  });

  test("JSON lines stay valid, whether a trace is in one or spread over many", async () => {
    const plain = (await symbolize(crashes.first)).stdout;
    const entry = (message: string) => JSON.stringify({ path: "C:\\x", message }).replaceAll("'", "\\u0027");
    for (const messages of [[crashes.first], crashes.first.split("\n")]) {
      const { stdout } = await symbolize(messages.map(entry).join("\n"));
      expect(
        stdout
          .split("\n")
          .map((line) => JSON.parse(line).message)
          .join("\n"),
      ).toBe(plain);
    }
  });

  const json = (log: string) => JSON.stringify({ log });
  test.each([
    ["JSON inside JSON", (text) => json(json(text)), (line) => JSON.parse(JSON.parse(line).log).log],
    ["logfmt", (text) => `level=error stack=${JSON.stringify(text)}`, (line) => JSON.parse(line.slice(18))],
    [
      "syslog",
      (text) => `app: ${text.replaceAll("\n", "#012")}`,
      (line) => line.slice(5).replaceAll("#012", "\n"),
    ],
    ["spaces", (text) => text.replaceAll("\n", " "), (line) => line],
  ])("a trace that is packed into a line with %s is read in place", async (_, pack, unpack) => {
    const words = (text: string) => text.trim().split(/\s+/);
    const { exitCode, stdout } = await symbolize(pack(crashes.first));
    expect([exitCode, stdout.includes("\n")]).toEqual([0, false]);
    expect(words(unpack(stdout))).toEqual(words((await symbolize(crashes.first)).stdout));
  });

  const tombstoneOf = (library: string) =>
    rewritten(({ depth, virt }) => `  #${depth} pc ${virt}  ${library} (BuildId: ${idOf(crashes.first)})`);
  test.each([
    ["its header has lost the addresses", () => crashes.first.replace(/.*instructions:.*\n/, "")],
    ["its addresses are zeroed", () => crashes.first.replace(/abs \w+/g, "abs 0")],
    ["its library was deleted", () => tombstoneOf("/lib/libapp.so (deleted)")],
    [
      "its library is in the APK",
      () => tombstoneOf("/base.apk (offset 0x1000)").replace("base.apk", "libapp.so"),
    ],
  ])("a trace's build id counts although %s", async (_, log) => {
    const { exitCode, stdout } = await symbolize(log());
    expect([exitCode, stdout]).toEqual([0, expect.stringMatching(FRAMES)]);
    expect(stdout).not.toMatch(/ (abs|pc) /);
    const wrong = await symbolize(log(), "--symbols", "symbols/app.linux-x64.symbols");
    expect(wrong).toMatchObject({
      exitCode: 1,
      stdout: "",
      stderr: expect.stringContaining("[symbols-mismatch]"),
    });
  });

  test("a header without frames still refuses the names of another build", async () => {
    const log = crashes.first.replace(/^ +#.*/gm, "");
    expect((await symbolize(log, "--symbols", symbolsOfFirst())).stdout).toContain(
      "Instance of 'OutOfStock'",
    );
    const { stderr } = await symbolize(log, "--symbols", "symbols/app.linux-x64.obfuscation.json");
    expect(stderr).toContain("[symbols-mismatch]");
  });

  test.each([
    ["is wrapped", (log) => log.replace("#01 abs", "#01\nabs")],
    ["has an unknown form", (log) => `${log}\nat _kDartIsolateSnapshotInstructions+0x10`],
    ["is cut, as its header shows", (log) => log.replace(/(#01 \w+ \w+) virt \w+(.*)./, "$1$2")],
    ["is cut, as its virt shows", (log) => log.replace(/build_id.*/, "").replace(/(#01.*)./, "$1")],
  ])("a frame that %s is an error", async (_, damage) => {
    const { exitCode, stderr } = await symbolize(damage(crashes.first), "--symbols", symbolsOfFirst());
    expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/The frame at line \d+ could not be read/)]);
  });

  test.each(["%s: sold out", "Fatal Exception: %s"])(
    "the title %j above a trace is restored",
    async (title) => {
      const [, short, trace] = /Instance of '(\w+)'\n(\*.*)/s.exec(crashes.first);
      const { stdout } = await symbolize(`${title.replace("%s", short)}\n${trace}`);
      expect(stdout.split("\n")[0]).toBe(title.replace("%s", "OutOfStock"));
    },
  );

  test("millions of escapes and a flood of broken frames fit in a small heap", async () => {
    const input = `${crashes.first}\n${json("\t".repeat(8e6))}\n${"#0 abs 0\n".repeat(5e5)}`;
    const { stderr } = await cli(app, ["symbolize"], {
      input,
      env: { NODE_OPTIONS: "--max-old-space-size=160" },
    });
    expect(stderr).toContain("500000 frames could not be read");
  });

  test("a title is restored with the map that is named, and a frame that cannot be read is an error", async () => {
    const [, short] = /Instance of '(\w+)'$/m.exec(crashes.first);
    const map = symbolsOfFirst().replace(".symbols", ".obfuscation.json");
    for (const rest of ["", ": sold out"])
      expect((await symbolize(`${short}${rest}\n${short}`, "--symbols", map)).stdout).toBe(
        `OutOfStock${rest}\n${short}`,
      );
    const { exitCode, stderr } = await symbolize(
      crashes.first.replace(/(#01 .*\+0x)\w+/, "$1fffffff"),
      "--symbols",
      map,
    );
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("[crash-frames-unread]")]);
  });

  test("another build's symbols are refused, and so is a trace that has lost its header", async () => {
    const wrong = await symbolize(crashes.first, "--symbols", "symbols/app.linux-x64.symbols");
    expect([wrong.exitCode, wrong.stdout]).toEqual([1, ""]);
    expect(wrong.stderr).toContain(`is for ${idOf(crashes.other)}`);

    const headless = crashes.other.replace(/^build_id.*\n/m, "");
    const { exitCode, stdout, stderr } = await symbolize(`${crashes.first}\n${headless}`);
    expect([exitCode, stdout.match(/_Basket.check/g).length]).toEqual([1, 1]);
    expect(stderr).toContain("[crash-has-no-build-id]");
  });

  test("a release whose lines or names alone differ keeps its own symbols, and the user must choose", async () => {
    writeTree(app, { "lib/shop.dart": `\n${SHOP.replaceAll("OutOfStock", "CardDeclined")}` });
    const crash = await crashOf();
    writeTree(app, { "lib/shop.dart": SHOP });
    expect(idOf(crash)).toBe(idOf(crashes.first));
    const { exitCode, stdout, stderr } = await symbolize(crash);
    expect([exitCode, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(/symbols-ambiguous[\s\S]*by-build-id/);
    expect((await symbolize(crash, "--symbols", "symbols/app.linux-x64.symbols")).stdout).toMatch(
      /Instance of 'CardDeclined'[\s\S]*_Basket.check \(package:app\/shop.dart:6:/,
    );
    expect((await symbolize(crash, "--symbols", "symbols/by-build-id")).stdout).toMatch(FRAMES);
  });

  test("a library from assembly is found by the linker's id", async () => {
    const config = ["--config", "assembly.yaml"];
    const crash = await crashOf("--format", "aot", ...config);
    await crashOf("--format", "aot", "--obfuscate", ...config);
    expect((await symbolize(crash, ...config)).stdout).toMatch(FRAMES);
  });

  test("Mach-O symbols are read too, and a name map alone restores a trace with names", async () => {
    const { artifact } = await built(app, ["release", "--offline", "--until", "kernel"]);
    const dir = tempDir();
    const crashWith = async (...flags: string[]) => {
      const args = ["--snapshot_kind=app-aot-macho-dylib", "--macho=App", ...flags, artifact];
      execFileSync(sdk.genSnapshot, args, { cwd: dir, stdio: "pipe" });
      return (await execa(sdk.runtime, [join(dir, "App")], { reject: false })).stderr;
    };
    const split = await crashWith("--strip", "--dwarf-stack-traces", "--save-debugging-info=app.symbols");
    expect((await symbolize(split, "--symbols", dir)).stdout).toMatch(FRAMES);
    const named = await crashWith("--obfuscate", "--save-obfuscation-map=names.json");
    expect((await symbolize(named, "--symbols", dir)).stderr).toContain("[crash-has-no-trace]");
    expect((await symbolize(named, "--symbols", join(dir, "names.json"))).stdout).toContain(
      "#0      _Basket.check (package:app/shop.dart:5)",
    );
  });

  test.each([
    [["missing.txt"], {}, 2, "crash-unreadable"],
    [["--symbols", "nowhere"], {}, 2, "symbols-not-found"],
    [["--symbols", ".dart_tool/package_config.json"], {}, 2, "name-map-invalid"],
    [
      [],
      {
        PATH: "",
        HOME: tempDir(),
        ANDROID_HOME: "",
        ANDROID_SDK_ROOT: "",
        ANDROID_NDK_HOME: "",
        ANDROID_NDK_ROOT: "",
      },
      3,
      "symbolizer-missing",
    ],
  ])("%j gets a diagnostic", async (args, env, status, code) => {
    const { exitCode, error } = await cliJson(app, ["symbolize", ...args], { input: crashes.first, env });
    expect([exitCode, error.code]).toEqual([status, code]);
  });
});
