import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { built, cli, cliJson, runBuilt } from "../support/cli.ts";
import { has } from "../support/needs.ts";
import { sdk } from "../support/sdks.ts";
import { configure, fixture } from "./support/projects.ts";

const dir = fixture("hide-strings");
const defines = ["-DTOKEN=hidden-define", "-DLEAKED=left-define"];
const hiding = (options: object) =>
  configure(dir, [["hide-strings", { library: "lib/secrets.dart", ...options }]]);
const printed = async (report: unknown) => (await runBuilt(report, [], { reject: true } as object)).stdout;

let expected: unknown;
let release: Awaited<ReturnType<typeof built>>;
beforeAll(async () => {
  expected = await printed(await built(configure(dir, []), ["debug", ...defines]));
  release = await built(hiding({ forbid: ["hidden-"] }), ["release", ...defines]);
});

test("the program means the same, compiled and in the VM", async () => {
  expect(expected).toContain("Bearer hidden-const, hidden-define");
  expect(await printed(release)).toBe(expected);
  expect(await printed(await built(dir, ["debug", ...defines]))).toBe(expected);
});

test("the executable has the strings that were reported, those of other libraries, and no more", () => {
  const bytes = readFileSync(release.artifact);
  const plain = [
    "left-define",
    "left-in-enum",
    "left-in-values",
    "left-in-object",
    "left-shared-list",
    "plain-outside",
  ];
  expect(plain.filter((text) => bytes.includes(text))).toEqual(plain);
  expect(bytes.includes("hidden-") || bytes.includes(Buffer.from("hidden-", "utf16le"))).toBe(false);

  const warnings = release.diagnostics.filter(({ code }) => code === "string-not-hidden");
  expect(warnings.map(({ message }) => message.split("\n"))).toEqual([
    [
      "5 strings are not hidden:",
      "lib/secrets.dart:9: in a const Config",
      "lib/secrets.dart:10: the define LEAKED, in a const Config",
      "lib/secrets.dart:13: in a const Plan",
      "lib/secrets.dart:14: in a const Plan",
      "lib/secrets.dart:45: in a collection or record that is a parameter's default",
    ],
  ]);
  expect(warnings[0].location).toMatchObject({ file: `${dir}/lib/secrets.dart`, line: 9 });
});

test("a forbidden text that is still there fails the build, and is not shown", async () => {
  const forbid = ["hidden-", "in-object", "left-define"];
  const { diagnostics, exitCode } = await cliJson(hiding({ forbid }), ["release", ...defines]);
  expect(exitCode).toBe(1);
  expect(diagnostics.filter(({ code }) => code === "string-forbidden").map(({ message }) => message)).toEqual(
    [
      "The forbidden text number 2 is still in app.",
      "The forbidden text number 3, the value of the define LEAKED, is still in app.",
    ],
  );
});

test("the kernel that Flutter's tool asks for is checked too", async () => {
  const forbid = ["hidden-", "in-object", "Config", "localOnly", "prefixOnly", "AliasOnly"];
  const args = [
    "--sdk-root",
    `${dirname(sdk.platform)}/`,
    "--platform",
    "vm_platform_product.dill",
    "--target=vm",
  ];
  const { exitCode, stdout, stderr } = await cli(hiding({ forbid }), [
    ...["frontend-server", ...args, "-Ddart.vm.product=true", "--aot", "--tfa", ...defines],
    ...["--packages", ".dart_tool/package_config.json", "--output-dill", "app.dill", "bin/app.dart"],
  ]);
  expect(exitCode).not.toBe(0);
  expect(`${stdout}${stderr}`.match(/forbidden text number \d is (still|in a name)/g)?.sort()).toEqual([
    "forbidden text number 2 is still",
    "forbidden text number 3 is in a name",
  ]);
});

test.runIf(has("ld.lld"))("compression does not hide a forbidden text from the check", async () => {
  const args = ["release", "--compress", ...defines];
  const { error } = await cliJson(hiding({ forbid: ["left-in-object"] }), args);
  expect(error).toMatchObject({ code: "string-forbidden" });
});

test("a pattern that matches no library is an error, unless it is optional", async () => {
  expect((await cliJson(hiding({ library: "lib/secret.dart" }), ["debug", ...defines])).error.code).toBe(
    "transform-no-match",
  );
  const { diagnostics } = await built(hiding({ library: "lib/secret.dart", optional: true }), [
    "debug",
    ...defines,
  ]);
  expect(diagnostics.filter(({ severity }) => severity !== "info")).toEqual([]);
});
