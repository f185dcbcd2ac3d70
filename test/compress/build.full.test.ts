import { cpSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { probe } from "../snapshot/support/probe.ts";
import { dataAt, snapshotAt } from "../snapshot/support/programs.ts";
import { built, cliJson, dartProject, runBuilt } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { sdk } from "../support/sdks.ts";

const THROWS = `@pragma('vm:never-inline')
Never explode() =>
    throw StateError('on line 3');
void main() => explode();
`;

describe.runIf(has("clang", "ld.lld", "llvm-symbolizer"))("a compressed host build", () => {
  const example = tempDir();
  let report: Awaited<ReturnType<typeof built>>;
  beforeAll(async () => {
    for (const name of ["bin", "pubspec.yaml", "dart-build.config.ts"]) {
      cpSync(join(root, "examples/compress", name), join(example, name), { recursive: true });
    }
    report = await built(example, ["release"]);
  });

  test("is a library that the stock dartaotruntime runs", async () => {
    expect(report.targets[0].command).toEqual([sdk.runtime, report.artifact]);
    expect((await runBuilt(report, ["2026"])).stdout).toBe("2026 is MMXXVI");
  });

  test("holds the data and build id of the uncompressed build, and reports both sizes", async () => {
    const plain = await built(example, ["release", "--no-compress", "--format", "aot", "--out", tempDir()]);
    expect(plain.ran).not.toContain("gen_snapshot");
    expect(snapshotAt(plain.artifact).compression).toBeUndefined();
    expect((await probe({ cpu: "x64", library: report.artifact, blob: dataAt(plain.artifact) })).intact).toBe(
      true,
    );
    const manifest = readFileSync(join(report.artifact, "../manifest.json"), "utf8");
    expect(manifest).toContain(snapshotAt(plain.artifact).buildId);
    expect(report.targets[0].details.compression).toMatchObject({
      status: "compressed",
      before: { bytes: statSync(plain.artifact).size },
      after: { bytes: statSync(report.artifact).size },
      unevictableBytes: snapshotAt(report.artifact).compression.inflatedSize,
    });
  });

  test("is cached, with its report", async () => {
    expect(report.ran).toContain("compress");
    const again = await built(example, ["release"]);
    expect(again.ran).toEqual([]);
    expect(again.targets[0].details).toEqual(report.targets[0].details);
    expect(again.stderr).toMatch(/Compressed the library from .*\n.*Zipped.*\n.*cannot evict/);
  });

  test("with --compression small, is smaller in a zip too, and still runs", async () => {
    const config = join(example, "off.json");
    writeFileSync(config, JSON.stringify({ compress: false }));
    const small = await built(example, [
      "release",
      "--config",
      config,
      "--compression",
      "small",
      "--out",
      tempDir(),
    ]);
    expect([small.ran, (await runBuilt(small, ["7"])).stdout]).toEqual([["compress"], "7 is VII"]);
    const [fast, { compression, after, startupMs }] = [report, small].map(
      ({ targets }) => targets[0].details.compression,
    );
    expect([fast.compression, compression, startupMs > fast.startupMs]).toEqual(["fast", "small", true]);
    expect(after.zippedBytes / fast.after.zippedBytes).toBeLessThan(0.95);

    const again = await cliJson(example, [
      "compress",
      small.artifact,
      "--compression",
      "fast",
      "--out",
      "again.so",
    ]);
    expect([again.exitCode, again.error.code]).toEqual([1, "compress-other-kind"]);
    const { targets, advice } = await cliJson(example, ["size", small.artifact]);
    expect(targets[0].compression).toMatchObject({ applied: true, kind: "small" });
    expect(advice[0].items.map(({ subject }) => subject)).toEqual(["--split-debug-info"]);
  });

  test("--no-compress beats a kind in the config", async () => {
    const config = join(example, "small.json");
    writeFileSync(config, JSON.stringify({ compression: "small", format: "aot" }));
    const kindOf = async (...flags: string[]) =>
      snapshotAt(
        (await built(example, ["release", "--config", config, "--out", tempDir(), ...flags])).artifact,
      ).compression?.kind;
    expect([await kindOf(), await kindOf("--no-compress")]).toEqual(["small", undefined]);
  });

  test("can take the assembly route", async () => {
    const config = join(example, "assembly.json");
    writeFileSync(config, JSON.stringify({ compress: true, plugins: [["aot", { route: "assembly" }]] }));
    const assembled = await built(example, ["release", "--config", config, "--out", tempDir()]);
    expect(assembled.ran).toEqual(["gen_snapshot", "assemble", "compress"]);
    expect(snapshotAt(assembled.artifact).compression).toBeDefined();
    expect((await runBuilt(assembled)).stdout).toBe("1994 is MCMXCIV");
  });

  test("gives, when obfuscated, a trace that resolves to the right file and line", async () => {
    const project = dartProject({ "bin/app.dart": THROWS });
    const flags = ["--obfuscate", "--split-debug-info", "symbols", "--compress"];
    const obfuscated = await built(project, ["release", ...flags]);
    const { stderr } = await runBuilt(obfuscated);
    const symbols = join(project, "symbols/app.linux-x64.symbols");
    expect(snapshotAt(obfuscated.artifact).compression).toBeDefined();
    const notes = (await execa("llvm-readelf", ["--notes", symbols])).stdout;
    expect(notes).toContain(`Build ID: ${/build_id: '(\w+)'/.exec(stderr)[1]}`);
    const frame = await execa("llvm-symbolizer", [
      `--obj=${symbols}`,
      `0x${/#00 .* virt (\w+)/.exec(stderr)[1]}`,
    ]);
    expect(frame.stdout).toMatch(/^explode\n.*bin\/app\.dart:3:/);
  });
});
