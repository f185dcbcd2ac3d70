import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { built, cliJson, runBuilt } from "../support/cli.ts";
import { has } from "../support/needs.ts";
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
  expect(warnings.map(({ message }) => message).sort()).toEqual([
    '"left-in-enum" is not hidden, because it is in a const Plan.',
    '"left-in-object" is not hidden, because it is in a const Config.',
    '"left-in-values" is not hidden, because it is in a const Plan.',
    '"left-shared-list" is not hidden, because it is in a const collection that has to stay constant elsewhere.',
    "The value of the define LEAKED is not hidden, because it is in a const Config.",
  ]);
  expect(warnings[0].location).toMatchObject({ file: `${dir}/bin/app.dart`, line: expect.any(Number) });
});

test("a forbidden text that is still there fails the build, and a define's value is not shown", async () => {
  const forbid = ["hidden-", "in-object", "left-define"];
  const { diagnostics, exitCode } = await cliJson(hiding({ forbid }), ["release", ...defines]);
  expect(exitCode).toBe(1);
  expect(diagnostics.filter(({ code }) => code === "string-forbidden").map(({ message }) => message)).toEqual(
    [
      '"in-object" is forbidden, but is still in app.',
      "The value of the define LEAKED is forbidden, but is still in app.",
    ],
  );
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
