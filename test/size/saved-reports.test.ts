import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkBudget } from "../../src/plugins/size/budgets.ts";
import { parseLimit } from "../../src/plugins/size/options.ts";
import { cli, cliJson } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { AWKWARD_NAMES, madeUpTarget, part, savedReport } from "./made-up.ts";
import { byPath } from "./sums.ts";

const packageOf = (name: string, members: Record<string, number>) =>
  part("package", `package:${name}`, [
    part(
      "library",
      `package:${name}/${name}.dart`,
      Object.entries(members).map(([member, bytes]) => part("member", member, bytes)),
    ),
  ]);

const old = madeUpTarget([packageOf("cart", { add: 4000, same: 900 }), packageOf("legacy", { run: 7000 })]);
const now = madeUpTarget([packageOf("cart", { add: 4500, same: 900 })], {
  "images/logo.png": 2000,
  "packages/cart/icons/bag.svg": 100,
});
const saved = savedReport(old);
const edited = (edit) => JSON.stringify({ ...JSON.parse(saved), ...edit });
const nested = (depth: number) => (depth ? part("group", "deep", [nested(depth - 1)]) : part("file", "f", 8));

const dir = tempDir({
  "old.json": saved,
  "new.json": savedReport(now),
  "awkward.json": savedReport(madeUpTarget([], Object.fromEntries(AWKWARD_NAMES.map((name) => [name, 50])))),
  "two.json": savedReport({ ...old, target: "ios-arm64" }, old),
  "other.json": savedReport({ ...old, target: "macos-x64" }),
  "sections.json": savedReport({
    ...old,
    profiled: false,
    parts: old.sections.map((s) => ({ ...s, kind: "section" })),
  }),
});

test("a package's assets count as the package's", () => {
  expect(byPath(now.parts).get("package:cart > assets > icons > bag.svg")).toBe(100);
  expect(byPath(now.parts).get("assets")).toBe(2000);
  expect(now.sections.at(-1)).toEqual({ name: "assets", bytes: 2100 });
});

describe("a diff", () => {
  test("has what grew, shrank, came and went, the largest change first", async () => {
    const { diff } = await cliJson(dir, ["size", "new.json", "--diff", "old.json"]);
    expect(diff[0].packages).toEqual([
      { name: "package:legacy", before: 7000, after: 0 },
      { name: "assets", before: 0, after: 2000 },
      { name: "package:cart", before: 4900, after: 5500 },
    ]);
    expect(diff[0].symbols.map(({ name }) => name)).toEqual([
      "run",
      "images/logo.png",
      "add",
      "icons/bag.svg",
    ]);
  });

  test("sums up the rows that it cuts", async () => {
    const { stdout } = await cli(dir, ["size", "new.json", "--diff", "old.json", "--top", "1"]);
    expect(stdout).toContain("7.5 kB (-4.4 kB, -37.0%)");
    expect(stdout).toMatch(
      /-7 kB +gone +7 kB +0 B {2}package:legacy\n +\+2\.6 kB +\+53\.1% +4\.9 kB +7\.5 kB {2}2 more/,
    );
  });

  test("of equal reports is one line", async () => {
    const { stdout } = await cli(dir, ["size", "old.json", "--diff", "old.json"]);
    expect(stdout).toBe("shop for android-arm64: 11.9 kB (no change), zipped 5.95 kB (no change)");
  });

  test("pairs targets by name, and says when none match", async () => {
    const { stdout } = await cli(dir, ["size", "two.json", "--diff", "new.json"]);
    expect(stdout).toMatch(
      /ios-arm64: .*not in the earlier report[\s\S]*android-arm64: 11\.9 kB \(\+4\.4 kB/,
    );
    expect((await cliJson(dir, ["size", "two.json", "--diff", "other.json"])).error.code).toBe(
      "size-diff-no-target",
    );
  });

  test("against a report with no packages compares sections only", async () => {
    const { diff } = await cliJson(dir, ["size", "new.json", "--diff", "sections.json"]);
    expect([diff[0].packages, diff[0].symbols, diff[0].sections.length]).toEqual([[], [], 3]);
  });
});

describe("against a report that has the compiler's names for mixins", () => {
  const members = (sizes) => Object.entries(sizes).map(([name, bytes]) => part("member", name, bytes));
  const withClasses = (name: string, classes) =>
    part("package", `package:${name}`, [
      part(
        "library",
        `package:${name}/${name}.dart`,
        Object.entries(classes).map(([each, sizes]) => part("class", each, members(sizes))),
      ),
    ]);
  const numbered = (first: number) =>
    madeUpTarget([
      part("package", "dart:mixin_deduplication", [
        part("class", `_MixinApplication${first}&Object&Heavy`, members({ lift: 30_000 })),
        part(
          "class",
          `_MixinApplication${first + 1}&Base&Twin&Heavy`,
          members({ lift: 7000, [`new _MixinApplication${first + 1}&Base&Twin&Heavy`]: 50 }),
        ),
        part("class", `_MixinApplication${first + 2}&Base&Twin`, members({ greet: 300 })),
        part("class", `_MixinApplication${first + 3}&Object&Twin`, members({ wave: 200 })),
      ]),
      withClasses("gym", { Heavy: { "(type test)": 500 }, Twin: { "(type test)": 20 } }),
      withClasses("app", { Twin: { "(type test)": 20 } }),
    ]);
  const today = madeUpTarget([
    withClasses("gym", {
      Heavy: { "(type test)": 500, lift: 37_000, "(initializers)": 50 },
      Twin: { "(type test)": 20, greet: 300 },
    }),
    withClasses("app", { Twin: { "(type test)": 20, wave: 210 } }),
  ]);
  const folder = tempDir({
    "a.json": savedReport(numbered(290)),
    "b.json": savedReport(numbered(291)),
    "c.json": savedReport(today),
  });
  const changes = async (file: string) =>
    (await cliJson(folder, ["size", file, "--diff", "a.json"])).diff[0].symbols;

  test("other numbers are no change", async () => {
    expect(await changes("b.json")).toEqual([]);
  });

  test("today's report differs only where the code does, also between two mixins of one name", async () => {
    expect(await changes("c.json")).toEqual([
      { name: "Twin.wave", in: "package:app/app.dart", before: 200, after: 210 },
    ]);
  });

  test("a package's budget counts its mixins in the baseline too", () => {
    const baseline = { file: "a.json", report: JSON.parse(savedReport(numbered(1))) };
    expect(checkBudget({ package: "gym", max: "+0%" }, today, baseline)).toBeUndefined();
    expect(checkBudget({ package: "app", max: "+9" }, today, baseline)?.message).toContain("1 B over");
  });
});

test("the report ends with large assets, also in Markdown", async () => {
  const folder = tempDir({
    "r.json": savedReport(madeUpTarget([], { "a.png": 499_999, "packages/p/b.mp4": 2e6 })),
  });
  const [{ stdout: text }, { stdout: markdown }] = [
    await cli(folder, ["size", "r.json"]),
    await cli(folder, ["size", "r.json", "--markdown"]),
  ];
  expect(text).toMatch(/What would shrink it\n {2}large assets\n.*\n {4}2 MB: b\.mp4 in package:p assets$/);
  expect(markdown).toMatch(/- `large assets`: .*\n {2}- `2 MB: b\.mp4 in package:p assets`$/);
});

describe("awkward names", () => {
  test("cannot steer the terminal", async () => {
    const { stdout } = await cli(dir, ["size", "awkward.json"]);
    expect(stdout).toContain("red\\u001b[31m\\u000aline\\u202egnp.exe");
    expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  });

  test("stay inside one code span of one Markdown cell", async () => {
    const { stdout } = await cli(dir, ["size", "awkward.json", "--markdown"]);
    expect(stdout).toContain("| `` a\\|b `c` @team [x](y) $& &amp;.png `` in `assets` | 50 B |");
    expect(stdout).toContain(`| \`${AWKWARD_NAMES[0]}\` in`);
  });
});

describe("reading a report", () => {
  const read = (content) => cliJson(tempDir({ "r.json": content }), ["size", "r.json"]);

  test.each([
    [
      "a byte-order mark and CRLF",
      `\ufeff${JSON.stringify(JSON.parse(saved), null, 2).replaceAll("\n", "\r\n")}`,
    ],
    ["UTF-16, as PowerShell redirects", Buffer.from(`\ufeff${saved}`, "utf16le")],
  ])("takes %s", async (_, content) => {
    expect((await read(content)).targets).toEqual(JSON.parse(saved).targets);
  });

  test("takes the output of --json, under any name", async () => {
    const folder = tempDir({ report: (await cli(dir, ["size", "old.json", "--json"])).stdout });
    expect((await cliJson(folder, ["size", "report"])).bytes).toBe(old.bytes);
  });

  test.each([
    ["", "size-report-invalid", "it is empty"],
    [saved.slice(0, 200), "size-report-invalid", "not JSON"],
    ["null", "size-report-invalid", "other JSON"],
    ['{ "ok": false }', "size-report-invalid", "a command that failed"],
    [edited({ version: 2 }), "size-report-version", "version 2"],
    [edited({ targets: [] }), "size-report-invalid", '"targets"'],
    [edited({ targets: [{ ...old, bytes: 1 }] }), "size-report-invalid", "does not add up"],
    [edited({ targets: [{ ...old, parts: [null] }] }), "size-report-invalid", "targets[0].parts"],
    [saved.replace('"bytes":4000', '"bytes":4001'), "size-report-invalid", "does not add up"],
    [savedReport(madeUpTarget([nested(40)])), "size-report-invalid", "targets[0].parts"],
  ])("refuses case %#", async (content, code, text) => {
    const { exitCode, error } = await read(content);
    expect([exitCode, error.code, error.message]).toEqual([2, code, expect.stringContaining(text)]);
  });
});

test.each([
  [["old.json", "--why", "cart"], "--why needs a project"],
  [["old.json", "--split-debug-info", "x"], "--split-debug-info needs a project"],
  [["old.json", "--html", "./old.json"], "--html would overwrite"],
  [["libapp.so", "--save", "libapp.so"], "--save would overwrite"],
  [["old.json", "--markdown"], "cannot be used with"],
  [["old.json", "--top", "0"], "above 0"],
])("size %j is wrong usage", async (args, text) => {
  const { exitCode, error } = await cliJson(dir, ["size", ...args]);
  expect([exitCode, error.message]).toEqual([2, expect.stringContaining(text)]);
  expect(readFileSync(join(dir, "old.json"), "utf8")).toBe(saved);
});

test.each([
  ["4.5 MB", 4_500_000],
  ["900 KiB", 921_600],
  [1234, 1234],
  ["+20 kB", 21_000],
  [" + 2.5 % ", 1025],
  ["+0%", 1000],
])("over a baseline of 1,000 bytes, %j allows %i", (max, bytes) => {
  expect(parseLimit(max)?.over(1000)).toBe(bytes);
});
