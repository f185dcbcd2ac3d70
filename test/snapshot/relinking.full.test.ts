import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import which from "which";
import { findLinker, findSymbolTools } from "../../src/dart/linker/index.ts";
import { type CompressRequest, compressFile } from "../../src/plugins/compress/index.ts";
import { joinUniversal } from "../../src/snapshot/index.ts";
import { runTool } from "../../src/system/processes/tool.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";
import { olderSdk, sdk } from "../support/sdks.ts";
import { probe } from "./support/probe.ts";
import { compileKernel, dataAt, snapshotAt } from "./support/programs.ts";
import { linkSynthetic } from "./support/synthetic.ts";

const dir = tempDir({
  "later.dart": "String greet(int count) => 'deferred ' + List.filled(count, 'a').toString();",
});
const PROGRAM = `import 'later.dart' deferred as later;
@pragma('vm:never-inline')
Never explode() =>
    throw StateError('on line 4');
void main(List<String> args) async {
  if (args.isNotEmpty) explode();
  await later.loadLibrary();
  print(later.greet(2));
}`;

const output = async (command: string, ...args: string[]) => (await execa(command, args)).stdout;
const withoutPath = async (path: string, command: string, ...args: string[]) =>
  (await output(command, ...args, path)).replaceAll(path, "");

const frames = async (path: string) =>
  (await output("llvm-dwarfdump", "--eh-frame", path)).match(/pc=\w+\.\.\.\w+|CFA=.*/g);

async function compress(input: string, env?: Record<string, string>, more: Partial<CompressRequest> = {}) {
  const path = join(tempDir(), "compressed");
  const result = await compressFile({ input, output: path, env, ...more }, runTool);
  // A copy of the input would pass most of these tests.
  expect(result.status).toBe("compressed");
  return { path, ...result };
}

/** An environment whose only tools are the system's. */
function onlyCc() {
  const PATH = tempDir();
  for (const name of ["cc", "ld"]) symlinkSync(which.sync(name), join(PATH, name));
  return { PATH };
}

describe.runIf(has("cc", "clang", "ld.lld", "llvm-readelf", "llvm-symbolizer"))(
  "a relinked ELF library",
  () => {
    let generate: Awaited<ReturnType<typeof compileKernel>>;
    const symbols = join(dir, "app.symbols");
    let inputs: Record<"obfuscated" | "plain" | "assembly", string>;
    beforeAll(async () => {
      generate = await compileKernel(dir, PROGRAM);
      const flags = ["--obfuscate", "--strip", "--dwarf-stack-traces", `--save-debugging-info=${symbols}`];
      inputs = {
        obfuscated: await generate("elf", "obfuscated.so", ...flags),
        plain: await generate("elf", "plain.so"),
        assembly: await generate("assembly", "main.S"),
      };
    });

    describe.each([
      ["clang and lld", () => undefined],
      ["the system's cc", onlyCc],
    ])("made by %s", (_, env) => {
      test("gives an obfuscated trace that the input's symbols resolve, by offset and by address", async () => {
        const { path } = await compress(inputs.obfuscated, env());
        const { stderr } = await execa(sdk.runtime, [path, "explode"], { reject: false });

        const buildId = /Build ID: (\w+)/.exec(await output("llvm-readelf", "--notes", symbols))[1];
        expect(stderr).toContain(`build_id: '${buildId}'`);
        expect(await output("llvm-readelf", "--notes", path)).toContain(buildId);
        const [, address, symbol, offset] = /#00 abs \w+ virt (\w+) (\w+)\+(\w+)/.exec(stderr);
        const [, start] = new RegExp(`(\\w+) . ${symbol}$`, "m").exec(await output("llvm-nm", symbols));
        expect(Number(`0x${start}`) + Number(offset)).toBe(Number(`0x${address}`));
        expect(await output("llvm-symbolizer", `--obj=${symbols}`, `0x${address}`)).toMatch(
          /^explode\n.*main\.dart:4:/,
        );
      });

      test("runs with the kind small", async () => {
        const input = inputs.obfuscated;
        const { path } = await compress(input, env(), { compression: "small" });
        const run = async (library: string) => (await execa(sdk.runtime, [library])).stdout;
        expect([snapshotAt(path).compression.kind, await run(path)]).toEqual(["small", await run(input)]);
      });

      test("keeps its unwind information, symbols and DWARF, and can be stripped afterwards", async () => {
        const input = inputs.plain;
        const { path } = await compress(input, env());
        expect(await frames(path)).toEqual(await frames(input));
        const code = async (file: string) => (await output("llvm-nm", file)).match(/^\w+ [tT] .*/gm);
        expect(await code(path)).toEqual(await code(input));
        const explode = `0x${/(\w+) t explode/.exec(await output("llvm-nm", path))[1]}`;
        expect(await output("llvm-symbolizer", `--obj=${path}`, explode)).toMatch(/main\.dart:\d/);
        await execa("llvm-strip", [path]);
        expect(await output(sdk.runtime, path)).toBe("deferred [a, a]");
      });

      test("can have come from assembly", async () => {
        const input = join(tempDir(), "assembled.so");
        const linker = await findLinker({ os: "linux", cpu: "x64" }, runTool, env());
        const sources = [inputs.assembly];
        await linker.link(
          { sources, output: input, workDir: tempDir(), name: "lib, odd.so", rpaths: ["$ORIGIN"] },
          runTool,
        );
        const { path } = await compress(input, env());
        expect(await output(sdk.runtime, path)).toBe("deferred [a, a]");
        expect(snapshotAt(path).binary).toMatchObject({ name: "lib, odd.so", rpaths: ["$ORIGIN"] });
        expect(snapshotAt(path).buildId).toBe(snapshotAt(input).buildId);

        // The index lists each function and the address of its record.
        const unwind = await output("llvm-readelf", "--unwind", path);
        const [index, records] = unwind.split(".eh_frame section");
        const starts = (text: string) => text.match(/initial_location: \w+/g);
        expect(starts(index)).toEqual(starts(records));
        expect(starts(unwind)).toEqual(starts(await output("llvm-readelf", "--unwind", input)));
        for (const [, address] of index.matchAll(/ address: (\w+)/g))
          expect(records).toContain(`[${address}] FDE`);
      });
    });

    test("loads its deferred units, compressed or not", async () => {
      const root = await generate("elf", "root.so", "--loading_unit_manifest=units.json");
      const unit = `${root}-2.part.so`;
      const blob = dataAt(unit);
      for (const file of [root, unit]) {
        expect((await compressFile({ input: file, output: file }, runTool)).status).toBe("compressed");
        expect(await output(sdk.runtime, root)).toBe("deferred [a, a]");
      }
      expect((await probe({ cpu: "x64", library: unit, blob })).intact).toBe(true);
    });

    test("runs on the older SDK", async () => {
      const generate = await compileKernel(tempDir(), "void main() => print('older');", olderSdk);
      const { path } = await compress(await generate("elf", "older.so"));
      expect(await output(olderSdk.runtime, path)).toBe("older");
    });

    test.each(["android", "linux"] as const)(
      "for %s on arm keeps the unwind index that assembly gives",
      async (os) => {
        const body = dataAt((await sass("linux-x64")).snapshot).bytes.subarray(0, 300_000);
        const input = await linkSynthetic(join(tempDir(), "app.so"), { target: { os, cpu: "arm" }, body });
        const { path } = await compress(input);
        const entries = async (file: string) =>
          (await output("llvm-readelf", "--unwind", file)).match(/FunctionAddress: .*|; .*/g);
        expect(await entries(input)).toContain("; pop {fp, lr}");
        expect(await entries(path)).toEqual(await entries(input));
        expect(await output("llvm-readelf", "--segments", path)).toMatch(/EXIDX.*\d +\.ARM\.exidx $/ms);
        expect((await probe({ cpu: "arm", library: path, blob: dataAt(input) })).intact).toBe(true);
      },
    );

    test.each([
      ["android-arm64", "0x10000"],
      ["android-arm", "0x4000"],
    ] as const)(
      "for %s keeps its page alignment, and needs only the system's libraries",
      async (platform, alignment) => {
        const { snapshot } = await sass(platform);
        const { path } = await compress(snapshot);
        const headers = await output("llvm-readelf", "--file-header", "--segments", "--dynamic", path);
        expect(headers.match(/(?<=LOAD.* )(R[ W][ E]) \w+$/gm)).toEqual(
          ["R  ", "R E", "RW "].map((p) => `${p} ${alignment}`),
        );
        expect(headers.match(/(?<=Shared library: \[)[^\]]+/g)).toEqual(["libc.so", "libz.so"]);
        expect(headers).toMatch(/GNU_STACK.* RW /);
        expect(headers).not.toContain("TEXTREL");
        expect(headers).toContain(
          /Flags: .*/.exec(await output("llvm-readelf", "--file-header", snapshot))[0],
        );
        expect(await frames(path)).toEqual(await frames(snapshot));
      },
    );
  },
);

describe.runIf(has("clang", "llvm-objdump", "llvm-nm", "dsymutil"))("a relinked Mach-O library", () => {
  const objdump = (path: string, ...flags: string[]) =>
    withoutPath(path, "llvm-objdump", "--macho", ...flags);
  const body = async () => dataAt((await sass("linux-x64")).snapshot).bytes.subarray(0, 300_000);

  test("keeps the input's load commands", async () => {
    const input = await linkSynthetic(join(dir, "App"), {
      target: { os: "ios", cpu: "arm64", minOS: "12.4.1", sdkVersion: "18.2" },
      body: await body(),
      name: "@rpath/App.framework/App",
      rpaths: ["@executable_path/Frameworks", "@loader_path/a, 'b'"],
    });
    const { path, diagnostics, mustSign } = await compress(input);
    const kept = async (file: string) =>
      (await objdump(file, "--private-headers")).match(
        /(name @|path |uuid |platform |minos |sdk |cmd LC_ENCR|cryptoff|cryptid|APP_EXTENSION).*/g,
      );
    expect(await kept(input)).toHaveLength(11);
    expect(await kept(path)).toEqual(await kept(input));
    expect(await objdump(path, "--dylibs-used")).toMatch(
      /libSystem\.B\.dylib.*\n.*\/usr\/lib\/libz\.1\.dylib/,
    );
    expect((await objdump(path, "--exports-trie")).match(/_\w+/g).sort()).toEqual(
      snapshotAt(input)
        .blobs.map(({ symbol }) => symbol)
        .sort(),
    );
    expect(await objdump(path, "--function-starts")).toBe(await objdump(input, "--function-starts"));
    expect([diagnostics, mustSign]).toEqual([[], true]);
  });

  test("keeps its unwind information, symbols, debug map and DWARF, and can be stripped afterwards", async () => {
    const { snapshot } = await sass("darwin-arm64");
    const { path } = await compress(snapshot);
    expect(await objdump(path, "--unwind-info")).toBe(await objdump(snapshot, "--unwind-info"));
    const functions = async (file: string) =>
      (await output("llvm-nm", "-ap", file)).match(/^\w+ (t|.*FUN) .*/gm);
    const before = await functions(snapshot);
    expect((await functions(path)).slice(0, before.length)).toEqual(before);
    const resolve = (file: string) => output("llvm-symbolizer", `--obj=${file}`, "0x4500");
    expect(await resolve(snapshot)).toMatch(/\.dart:\d/);
    expect(await resolve(path)).toBe(await resolve(snapshot));

    await (await findSymbolTools(runTool)).strip({ library: path, output: path }, runTool);
    expect((await probe({ cpu: "arm64", library: path, blob: dataAt(snapshot) })).intact).toBe(true);
  });

  test("keeps the DWARF unwind records that gen_snapshot writes for x64", async () => {
    const generate = await compileKernel(tempDir(), "void main() {}");
    const input = await generate("macho", "main.dylib");
    // Makes it what gen_snapshot writes on a Mac: other features, and a command that names the platform.
    const bytes = Buffer.from(readFileSync(input, "latin1").replaceAll("x64 linux", "x64 macos"), "latin1");
    const end = 32 + bytes.readUInt32LE(20);
    for (const [index, word] of [0x32, 24, 1, 0xc0000, 0xc0000, 0].entries())
      bytes.writeUInt32LE(word, end + 4 * index);
    bytes.writeUInt32LE(bytes.readUInt32LE(16) + 1, 16);
    bytes.writeUInt32LE(end + 24 - 32, 20);
    writeFileSync(input, bytes);

    const { path, diagnostics } = await compress(input);
    expect(await frames(input)).not.toBeNull();
    expect([await frames(path), diagnostics]).toEqual([await frames(input), []]);
    expect((await probe({ cpu: "x64", library: path, blob: dataAt(input) })).intact).toBe(true);
  });

  test("holds distances to its UUID and its writable words that are still right", async () => {
    const { path } = await compress((await sass("darwin-arm64")).snapshot);
    const { blobs, binary, buildId } = snapshotAt(path);
    const { address, bytes } = blobs.find((blob) => blob.kind === "instructions");
    const word = (at: number) => Number(Buffer.from(bytes).readBigInt64LE(at));
    expect(address + word(0x50)).toBe(
      binary.sections.find(({ name }) => name === "__DATA,__dart_bss").address,
    );
    expect(word(0x58)).toBe(address);
    expect(readFileSync(path).toString("hex", address + word(0x60) + 8, address + word(0x60) + 24)).toBe(
      buildId,
    );
  });

  test.each(["arm64", "x64"] as const)(
    "for %s is refused if its code must move, unless a new UUID is allowed",
    async (cpu) => {
      // With nothing to encrypt, lld starts the code right after the load commands.
      const input = await linkSynthetic(join(dir, `tight-${cpu}`), {
        target: { os: "macos", cpu },
        body: await body(),
      });
      await expect(compress(input)).rejects.toMatchObject({ diagnostic: { code: "compress-new-uuid" } });
      const { path } = await compress(input, undefined, { allowNewUuid: true });
      expect(snapshotAt(path).buildId).not.toBe(snapshotAt(input).buildId);

      const address = async (file: string, name: string) =>
        Number(`0x${new RegExp(`(\\w+) . ${name}$`, "m").exec(await output("llvm-nm", file))[1]}`);
      const move = (await address(path, "_kDartVmSnapshotInstructions")) - snapshotAt(input).blobs[1].address;
      expect(move).toBeGreaterThan(0);
      expect(await address(path, "function_in_Isolate")).toBe(
        (await address(input, "function_in_Isolate")) + move,
      );
      const starts = async (file: string) =>
        (await objdump(file, "--function-starts")).match(/^[0-9a-f]{16}/gm);
      expect((await starts(path)).map((at) => Number(`0x${at}`) - move)).toEqual(
        (await starts(input)).map((at) => Number(`0x${at}`)),
      );
      const unwound = async (file: string) =>
        (await objdump(file, "--unwind-info")).match(/(?<=function offset=)\w+/g);
      expect((await unwound(path)).map((at) => Number(at) - move)).toEqual(
        (await unwound(input)).map(Number),
      );
      const image = snapshotAt(path).blobs[3];
      const bss = image.address + Number(Buffer.from(image.bytes).readBigInt64LE(0x50));
      expect(bss).toBe(await address(path, "_kDartIsolateSnapshotBss"));
    },
  );

  test("is compressed slice by slice if it is universal", async () => {
    const arm64 = (await sass("darwin-arm64")).snapshot;
    const x64 = await linkSynthetic(join(dir, "slice"), {
      target: { os: "macos", cpu: "x64" },
      body: await body(),
    });
    const input = join(dir, "universal");
    writeFileSync(input, joinUniversal([readFileSync(x64), readFileSync((await compress(arm64)).path)]));
    const { path, unevictableBytes } = await compress(input, undefined, { allowNewUuid: true });
    expect(await objdump(path, "--universal-headers")).toMatch(/nfat_arch 2.*x86_64.*2\^14.*arm64.*2\^14/s);
    for (const [slice, original] of [x64, arm64].entries()) {
      expect(snapshotAt(path, slice).compression).toBeDefined();
      expect(Buffer.compare(dataAt(path, slice).bytes, dataAt(original).bytes)).toBe(0);
    }
    expect(unevictableBytes).toBe(dataAt(arm64).bytes.length);
  });
});
