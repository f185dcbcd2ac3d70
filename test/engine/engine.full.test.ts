import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { problemsOf } from "../../src/dart/load-checks/check.ts";
import { checkFile } from "../../src/dart/load-checks/index.ts";
import { readRuntimes } from "../../src/dart/load-checks/runtime.ts";
import { compressFile } from "../../src/plugins/compress/index.ts";
import { runTool } from "../../src/system/processes/tool.ts";
import { compileKernel } from "../snapshot/support/programs.ts";
import { built, cli } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { sass } from "../support/sass.ts";
import { host as machine } from "../support/systems.ts";
import { dataOffsets, edited, HEADER_MUTATIONS, written } from "../vm/verdicts.ts";
import { probeApp, reportOf, TRANSFORMS } from "./support/app.ts";
import { type App, ENGINE_TOOLS, type Host, libraryIn, setUpEngine, startDisplay } from "./support/hosts.ts";
import { engine } from "./support/install.ts";

const HOSTS: Host[] = ["gtk", "symbol"];
const MOTTO = "a motto worth hiding";

const PLAIN = {
  assets: ["a note", "odd", "grams", null],
  registered: true,
  native: 42,
  isolate: [false, true, 42, MOTTO],
  price: 20,
  currency: "EUR",
  entered: [],
  motto: MOTTO,
  "made at": null,
  class: "Basket",
};
const TRANSFORMED = {
  ...PLAIN,
  price: 40,
  currency: "SEK",
  "made at": "shop.dart:14:20 Text",
  class: expect.stringMatching(/^\w{1,3}$/),
  entered: ["package:app/shop.dart#banner"],
};

describe.runIf(machine === "linux-x64" && has(...ENGINE_TOOLS, "Xvfb", "llvm-symbolizer"))(
  "Flutter's engine",
  () => {
    const app = probeApp();
    let hosts: Awaited<ReturnType<typeof setUpEngine>>;
    let display: Awaited<ReturnType<typeof startDisplay>>;
    let plain: App & { loadChecks: { status: string }[] };
    /** With each bundled transform, obfuscated, and with its symbols split. */
    let transformed: App;

    const run = (host: Host, what: App, env = {}) => hosts.run(host, what, { ...display.env, ...env });
    async function report(host: Host, what: App) {
      const { exitCode, all } = await run(host, what);
      expect(exitCode, all).toBe(0);
      return reportOf(all);
    }
    async function compressed(what: App, compression: "fast" | "small") {
      const library = join(tempDir(), "libapp.so");
      // The command refuses a Flutter app for Linux, since Flutter's own runner could not start it.
      const request = { input: libraryIn(what.directory), output: library, compression, systemLoader: true };
      expect((await compressFile(request, runTool)).status).toBe("compressed");
      return { ...what, library };
    }

    beforeAll(async () => {
      [hosts, display] = await Promise.all([setUpEngine(tempDir()), startDisplay()]);
      const release = async (out: string, ...flags: string[]) => {
        const args = ["release", "--offline", "--target", "linux-x64", "--out", out, ...flags];
        const [target] = (await built(app, args, { env: { FLUTTER_ROOT: hosts.flutterRoot } })).targets;
        return { directory: target.directory, loadChecks: target.details.loadChecks };
      };
      plain = await release("build/plain");
      writeTree(app, { "dart-build.config.json": JSON.stringify({ plugins: TRANSFORMS }) });
      transformed = await release("build/transformed", "--obfuscate", "--split-debug-info", "symbols");
    });
    afterAll(() => display?.stop());

    describe.each(HOSTS)("through the %s host", (host) => {
      test("runs a release with its assets, its registrant, a hook's library and an isolate", async () => {
        expect(await report(host, plain)).toEqual(PLAIN);
      });

      test("runs it obfuscated, with each bundled transform", async () => {
        expect(await report(host, transformed)).toEqual(TRANSFORMED);
      });

      test("logs a crash that symbolize can read", () => expectReadableCrash(host, transformed));
    });

    async function expectReadableCrash(host: Host, what: App) {
      const { all: log } = await run(host, what, { CRASH: "1" });
      expect(log).toContain("Unhandled Exception");
      expect(log).not.toMatch(/OutOfStock|checkOut/);
      const { stdout, exitCode, all } = await cli(app, ["symbolize", "--symbols", "symbols"], { input: log });
      expect(exitCode, all).toBe(0);
      expect(stdout).toContain("Instance of 'OutOfStock'");
      expect(stdout).toMatch(/#0 +Basket\.checkOut \(package:app\/shop\.dart:9:\d+\)/);
    }

    test("prints a string that is not in the library", () => {
      const holds = ({ directory }: App) => readFileSync(libraryIn(directory)).includes(MOTTO);
      expect([holds(plain), holds(transformed)]).toEqual([true, false]);
    });

    test.each(["fast", "small"] as const)(
      "runs a library with the compression %s by symbol",
      async (kind) => {
        const smaller = await compressed(transformed, kind);
        expect(await report("symbol", smaller)).toEqual(TRANSFORMED);
        await expectReadableCrash("symbol", smaller);
      },
    );

    describe("agrees with the load checks", () => {
      async function verdicts(host: Host, bytes: Buffer) {
        const [linux] = await readRuntimes(engine.library);
        const { exitCode, all } = await run(host, { ...plain, library: written(bytes) });
        const codes = problemsOf(await checkFile(bytes, { runtimes: [linux] })).map(({ code }) => code);
        return { runs: exitCode === 0, codes: [...new Set(codes)], all };
      }
      async function expectVerdict(host: Host, bytes: Buffer, code?: string) {
        const { all, ...both } = await verdicts(host, bytes);
        expect(both, all).toEqual({ runs: !code, codes: code ? [code] : [] });
      }
      const original = () => readFileSync(libraryIn(plain.directory));

      test("which a build makes against the engine itself", () => {
        expect(new Set(plain.loadChecks.map(({ status }) => status))).toEqual(new Set(["passed"]));
      });

      test.each(HEADER_MUTATIONS)("on changing %s", async (_, edit, code) => {
        const bytes = original();
        const changed = edited(bytes, (copy) => {
          for (const offset of dataOffsets(bytes)) edit(copy.subarray(offset));
        });
        for (const host of HOSTS) await expectVerdict(host, changed, code);
      });

      test("on a library of another Dart, or for another CPU", async () => {
        const generate = await compileKernel(tempDir(), "void main() {}");
        await expectVerdict("gtk", readFileSync(await generate("elf", "app.so")), "load-version");
        await expectVerdict("gtk", readFileSync((await sass("linux-x64")).snapshot), "load-version");
        await expectVerdict("gtk", readFileSync((await sass("linux-arm64")).snapshot), "load-cpu");
      });

      test("on a library that lacks a symbol", async () => {
        const bytes = Buffer.from(
          original().toString("latin1").replaceAll("_kDartIsolateSnapshotData", "_kDartIsolateSnapshotDatx"),
          "latin1",
        );
        await expectVerdict("gtk", bytes, "load-symbol-missing");
      });

      test("on a compressed library, which its runner for Linux cannot start", async () => {
        await expectVerdict(
          "gtk",
          readFileSync((await compressed(plain, "fast")).library),
          "load-compressed",
        );
      });
    });
  },
);
