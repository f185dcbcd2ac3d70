import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import type { LinkTarget } from "../../src/dart/linker/index.ts";
import { compressFile } from "../../src/plugins/compress/index.ts";
import { runTool } from "../../src/system/processes/tool.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";
import { probe } from "./support/probe.ts";
import { dataAt, snapshotAt } from "./support/programs.ts";
import { linkSynthetic } from "./support/synthetic.ts";
import { otherToolchains } from "./support/toolchains.ts";

describe.runIf(has("micromamba", "clang", "qemu-aarch64", "qemu-arm", "prlimit"))("compressing", () => {
  let tools: Awaited<ReturnType<typeof otherToolchains>>;
  beforeAll(async () => {
    tools = await otherToolchains();
  });

  async function compress(input: string, linker: keyof typeof tools.envs, compression?: "small") {
    const output = join(tempDir(), "compressed");
    const { diagnostics } = await compressFile(
      { input, output, compression, env: tools.envs[linker] },
      runTool,
    );
    expect(diagnostics).toEqual([]);
    return output;
  }

  /** What Flutter's assembly route gives on a Mac. The linker slides the code up by what its size leaves over. */
  async function linkedByApple(target: LinkTarget, codeSize: number) {
    const output = join(tempDir(), "App");
    const body = dataAt((await sass("linux-x64")).snapshot).bytes.subarray(0, 200_000);
    await linkSynthetic(output, { target, body, codeSize });
    const args = [
      ...["-dylib", "-arch", architecture(target), "-platform_version", target.os, target.minOS, "18.2"],
      ...["-install_name", "@rpath/App.framework/App", "-o", output, "snapshot_assembly.o", "stub-0.tbd"],
    ];
    await tools.apple("ld", args, `${output}.work`);
    return output;
  }

  const architecture = ({ cpu }: Pick<LinkTarget, "cpu">) => (cpu === "x64" ? "x86_64" : cpu);
  const dump = async (file: string, flag: string) =>
    (await execa(tools.objdump, ["--macho", flag, file])).stdout;
  const codeSymbols = async (file: string) =>
    (await dump(file, "--syms")).match(/^.*(Instructions|SnapshotText|function_in_\w+)$/gm).sort();

  describe.each(["Apple's ld64", "lld 21"] as const)("with %s", (linker) => {
    test.each<[string, () => Promise<string>]>([
      ["iOS 12", () => linkedByApple({ os: "ios", cpu: "arm64", minOS: "12.0" }, 4096)],
      [
        "iOS 15, which has chained fixups",
        () => linkedByApple({ os: "ios", cpu: "arm64", minOS: "15.0" }, 4096),
      ],
      [
        "macOS, with code late in the page",
        () => linkedByApple({ os: "macos", cpu: "arm64", minOS: "12.0" }, 7040),
      ],
      [
        "macOS, with code early in the page",
        () => linkedByApple({ os: "macos", cpu: "x64", minOS: "10.15" }, 4096),
      ],
      ["gen_snapshot's own Mach-O", async () => (await sass("darwin-arm64")).snapshot],
    ])("keeps the code's address and the UUID, and can be signed: %s", async (_, original) => {
      const input = await original();
      const library = await compress(input, linker);
      const { cpu, buildId, binary, blobs } = snapshotAt(input);
      expect(await codeSymbols(library)).toEqual(await codeSymbols(input));
      const exported = await dump(library, "--exports-trie");
      for (const { symbol, address } of blobs.filter(({ kind }) => kind === "instructions"))
        expect(Number(new RegExp(`(\\w+) +${symbol}`).exec(exported)[1])).toBe(address);
      expect(snapshotAt(library).buildId).toBe(buildId);
      expect(snapshotAt(library).binary.apple).toEqual({ ...binary.apple, signed: false });

      // Both refuse a file whose tables are out of order, and the second one with no room for its command.
      await tools.apple("strip", ["-x", library, "-o", `${library}.stripped`]);
      const signed = `${library}.signed`;
      await tools.apple("codesign_allocate", [
        "-i",
        library,
        "-a",
        architecture({ cpu }),
        "40000",
        "-o",
        signed,
      ]);
      const loaded = await probe({ cpu, library: signed, blob: dataAt(input), objdump: tools.objdump });
      expect(loaded).toMatchObject({ intact: true, stderr: "" });
    });
  });

  test.each([
    ["Apple's ld64", "ios"],
    ["lld 21", "ios"],
    ["lld 21", "android"],
  ] as const)("with %s links the decoder of the kind small for %s", async (linker, os) => {
    const target = { os, cpu: "arm64", minOS: "15.0" } as const;
    const input = await (os === "ios"
      ? linkedByApple(target, 4096)
      : linkSynthetic(join(tempDir(), "app.so"), { target, body: Buffer.alloc(200_000, "snapshot") }));
    const library = await compress(input, linker, "small");
    expect(snapshotAt(library)).toMatchObject({
      buildId: snapshotAt(input).buildId,
      compression: { kind: "small" },
    });
    const loaded = await probe({ cpu: "arm64", library, blob: dataAt(input), objdump: tools.objdump });
    expect(loaded).toMatchObject({ intact: true, stderr: "" });
  });

  test.each(["arm64", "arm"] as const)(
    "with lld 21 gives an Android library that loads on %s",
    async (cpu) => {
      const { snapshot } = await sass(`android-${cpu}`);
      const library = await compress(snapshot, "lld 21");
      expect(await probe({ cpu, library, blob: dataAt(snapshot) })).toMatchObject({
        intact: true,
        stderr: "",
      });
    },
  );
});
