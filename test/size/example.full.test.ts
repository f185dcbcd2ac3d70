import { appendFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateRawSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { built, cli, cliJson, pubspec } from "../support/cli.ts";
import { copyExample } from "../support/example.ts";
import { writeTree } from "../support/files.ts";
import { byPath, expectToAddUp } from "./sums.ts";

const app = copyExample();
const at = (path: string) => join(app, path);
const lineOf = (path: string, text: string) =>
  readFileSync(at(path), "utf8")
    .split("\n")
    .findIndex((line) => line.includes(text)) + 1;
const outputOf = ({ targets: [{ directory }] }) =>
  readdirSync(directory).map((name) => [name, readFileSync(join(directory, name)).toString("base64")]);

/** Runs a command with these options of the size plugin in the config. */
function withOptions(options, args = ["release"]) {
  writeFileSync(at("budgets.json"), JSON.stringify({ plugins: [["size", options]] }));
  return cliJson(app, [...args, "--offline", "--config", "budgets.json"]);
}

let report: Awaited<ReturnType<typeof built>>;
beforeAll(async () => {
  report = await built(app, ["size", "--offline", "--save", "before.json"]);
});

describe("the report", () => {
  test("adds up to the executable, and has each package", () => {
    const file = readFileSync(report.artifact);
    expectToAddUp({ ...report, parts: report.targets[0].parts }, file.length);
    expect(report.targets[0].zippedBytes / deflateRawSync(file).length).toBeCloseTo(1, 2);
    expect(report.targets[0].parts.map(({ name }) => name)).toEqual(
      expect.arrayContaining([
        "runtime",
        "package:route_planner",
        "package:graph",
        "package:table",
        "dart:core",
      ]),
    );
  });

  test("changes nothing in the output folder", async () => {
    const release = await built(app, ["release", "--offline", "--out", "plain"]);
    expect(release.ran).toContain("gen_snapshot");
    expect(JSON.stringify(outputOf(release)) === JSON.stringify(outputOf(report))).toBe(true);
  });

  test("is cached, and is saved with no path of this checkout", async () => {
    const again = await built(app, ["size", "--offline", "--save", "again.json"]);
    expect(again.ran).toEqual([]);
    expect(readFileSync(at("again.json"), "utf8")).toBe(readFileSync(at("before.json"), "utf8"));
    expect(readFileSync(at("again.json"), "utf8")).not.toContain(join(app, ".."));
  });

  test("on the file alone has the same sections, and needs no SDK", async () => {
    const file = await cliJson(app, ["size", report.artifact], { env: { DART_SDK: at("absent") } });
    expect(file).toMatchObject({ ok: true, bytes: report.bytes, sections: report.sections });
    expect(file.targets[0]).toMatchObject({ profiled: false, compression: report.targets[0].compression });
    expectToAddUp(file.targets[0], statSync(report.artifact).size);
  });

  test("is printed as tables", async () => {
    const { stdout } = await cli(app, ["size", "--offline", "--top", "40"]);
    expect(stdout).toContain(`(${report.bytes.toLocaleString("en-US")} bytes)`);
    expect(stdout).toMatch(/Share {2}Package\n[\s\S]* kB +0\.\d% {2}package:graph\n/);
    const advice = stdout.slice(stdout.indexOf("What would shrink it"));
    expect(advice.match(/(?<=^ {2})--.*/gm).sort()).toEqual([
      "--compress",
      "--compression small",
      "--obfuscate",
      "--optimize size",
      "--split-debug-info",
    ]);
    expect(advice).toMatch(
      /small\n +Saves about \d+ kB .* kB \([\d.]+%\) zipped.* ms at start-up.* It needs --format aot/,
    );
  });

  test.each([
    [["--until", "kernel"], "stops at the kernel"],
    [["--dry-run"], "A dry run"],
  ])("is refused with %j", async (flags, message) => {
    const { exitCode, error } = await cliJson(app, ["size", "--offline", ...flags]);
    expect([exitCode, error.code, error.message]).toEqual([
      2,
      "size-usage",
      expect.stringContaining(message),
    ]);
  });
});

describe("--why", () => {
  const why = async (query: string) => (await built(app, ["size", "--offline", "--why", query])).why[0];

  test("follows imports and exports, through a library that tree shaking removes", async () => {
    const heap = "package:graph/src/heap.dart";
    const { chain, root, bytes } = await why(heap);
    expect(root).toBe("bin/route_planner.dart");
    expect(chain.map(({ kind, to }) => `${kind} ${to}`)).toEqual([
      "import package:route_planner/railway.dart",
      "import package:graph/graph.dart",
      "export package:graph/src/search.dart",
      `import ${heap}`,
    ]);
    expect(chain[1].line).toBe(lineOf("lib/railway.dart", "package:graph"));
    expect(bytes).toBe(byPath(report.targets[0].parts).get(`package:graph > ${heap}`));
  });

  test.each([
    ["graph", "package:graph", 2],
    ["package:table", "package:table", 1],
    ["./lib/railway.dart", "package:route_planner/railway.dart", 1],
    ["dart:convert", "dart:convert", 2],
    ["dart:_internal", "dart:_internal", 2],
    ["bin/route_planner.dart", "bin/route_planner.dart", 0],
  ])("takes %s", async (query, subject, length) => {
    const answer = await why(query);
    expect([answer.subject, answer.rootKind, answer.chain.length]).toEqual([subject, "entry", length]);
  });

  test("prints the chain", async () => {
    const { stdout } = await cli(app, ["size", "--offline", "--why", "graph"]);
    expect(stdout.split("\n").slice(1)).toEqual([
      "  bin/route_planner.dart (the entry point)",
      `  imports package:route_planner/railway.dart (line ${lineOf("bin/route_planner.dart", "railway.dart")})`,
      `  imports package:graph/graph.dart (line ${lineOf("lib/railway.dart", "package:graph")})`,
    ]);
  });

  test("suggests a near name", async () => {
    const { exitCode, error } = await cliJson(app, ["size", "--offline", "--why", "grahp"]);
    expect([exitCode, error.code, error.hint]).toEqual([1, "size-why-not-found", 'Did you mean "graph"?']);
  });
});

describe("budgets", () => {
  test("pass at the limit, and fail one byte below it with the largest contributors", async () => {
    const kept = await withOptions({
      budgets: [{ max: report.bytes }],
      save: "out/size.json",
      html: "out/size.html",
    });
    expect([kept.exitCode, kept.diagnostics, kept.targets[0].details.size.bytes]).toEqual([
      0,
      [],
      report.bytes,
    ]);
    expect(readFileSync(at("out/size.json"), "utf8")).toBe(readFileSync(at("before.json"), "utf8"));
    expect(readFileSync(at("out/size.html"), "utf8")).toContain("package:graph");

    const over = await withOptions({ budgets: [{ max: report.bytes - 1 }] }, ["release", "--out", "never"]);
    expect([over.exitCode, over.error.code]).toEqual([1, "size-budget-exceeded"]);
    expect(over.error.message).toMatch(
      /1 B over its budget.*\nThe largest contributors:\n +[\d.]+ MB {2}runtime\n/,
    );
    expect(existsSync(at("never/linux-x64"))).toBe(false);
  });

  test("are each reported: by package, zipped, and only for their target", async () => {
    const { diagnostics } = await withOptions({
      budgets: [
        { package: "graph", max: "1 KiB" },
        { package: "package:table", max: "1 MB" },
        { package: "dart:core", max: "0.01 MB", target: "linux-x64" },
        { zipped: true, max: report.targets[0].zippedBytes - 1 },
        { zipped: true, max: report.targets[0].zippedBytes },
        { target: "ios-arm64", max: 1 },
      ],
    });
    expect(diagnostics.map(({ message }) => message)).toEqual([
      expect.stringMatching(
        /^package:graph in linux-x64 is .* budget of 1 KiB\.\n.*\n.*kB {2}package:graph\/src\//,
      ),
      expect.stringMatching(/^dart:core in linux-x64/),
      expect.stringMatching(/ zipped, 1 B over/),
    ]);
  });

  test("fail the size command too, after its report", async () => {
    const over = await withOptions({ budgets: [{ max: "1 MB" }] }, ["size", "--html", "over.html"]);
    expect([over.exitCode, over.ok, over.bytes, existsSync(at("over.html"))]).toEqual([
      1,
      false,
      report.bytes,
      true,
    ]);
    const { stdout } = await cli(app, ["size", "--offline", "--config", "budgets.json", "--markdown"]);
    expect(stdout).toMatch(/> \*\*Over budget:\*\* `linux-x64 is .* budget of 1 MB\.`/);
  });

  test("leave a debug build alone, and say so when a release stops early", async () => {
    const options = { budgets: [{ max: 1 }] };
    expect(await withOptions(options, ["debug"])).toMatchObject({ exitCode: 0, diagnostics: [] });
    expect(await withOptions(options, ["release", "--until", "kernel", "--out", "early"])).toMatchObject({
      exitCode: 0,
      diagnostics: [{ code: "size-budget-later", severity: "info" }],
    });
  });

  test.each([
    [{ budgets: [{ max: "4,5 MB" }] }, "plugin-options-invalid", '"4.5 MB"'],
    [{ budgets: [{ max: "5%" }] }, "plugin-options-invalid", '"+5%"'],
    [{ budgets: [{ max: -1 }] }, "plugin-options-invalid", "budgets[0].max"],
    [{ budgets: [{ max: "+5%" }] }, "plugin-options-invalid", '"baseline"'],
    [{ budgets: [{ max: 1, package: "graph", zipped: true }] }, "plugin-options-invalid", "no zipped size"],
    [{ baseline: "a.json", save: "./a.json" }, "plugin-options-invalid", "the baseline"],
    [{ budgets: [{ max: 1, package: "grahp" }] }, "size-budget-unknown", 'Did you mean "graph"'],
    [{ budgets: [{ max: 1, target: "linux-x46" }] }, "size-budget-unknown", 'Did you mean "linux-x64"'],
    [{ budgets: [{ max: "+1" }], baseline: "absent.json" }, "size-report-invalid", "no such file"],
  ])("refuse %j", async (options, code, text) => {
    const { exitCode, error } = await withOptions(options);
    expect([exitCode, error.code, `${error.message} ${error.hint}`]).toEqual([
      2,
      code,
      expect.stringContaining(text),
    ]);
  });

  test("refuse a baseline that cannot answer them", async () => {
    await cli(app, ["size", report.artifact, "--save", "sections.json"]);
    const { error } = await withOptions({
      baseline: "sections.json",
      budgets: [{ package: "graph", max: "+1%" }],
    });
    expect(error.code).toBe("size-baseline-incomplete");
  });
});

describe("with a package added", () => {
  beforeAll(() => {
    const cases = Array.from(
      { length: 60 },
      (_, zone) => `${zone} => 'Zone ${zone}: \${minutes * ${zone} ~/ 7}',`,
    );
    writeTree(join(app, "../packages/fares"), {
      "pubspec.yaml": pubspec("fares"),
      "lib/fares.dart": `String fare(int zone, int minutes) => switch (zone) { ${cases.join(" ")} _ => 'free' };`,
    });
    appendFileSync(at("pubspec.yaml"), "  fares:\n    path: ../packages/fares\n");
    for (const [path, edit] of [
      [
        "bin/route_planner.dart",
        (text) => text.replace("  final riding", "  print(fare(args.length, legs.length));\n$&"),
      ],
      ["lib/railway.dart", (text) => text],
    ] as const)
      writeFileSync(at(path), `import 'package:fares/fares.dart';\n${edit(readFileSync(at(path), "utf8"))}`);
  });
  const diff = ["size", "--offline", "--diff", "before.json"];

  test("it tops the diff, in JSON, the terminal and Markdown", async () => {
    const after = await built(app, diff);
    const [{ bytes, packages, symbols, sections }] = after.diff;
    expect(bytes).toEqual({ before: report.bytes, after: after.bytes });
    expect(packages[0]).toMatchObject({ name: "package:fares", before: 0 });
    expect(symbols[0]).toMatchObject({ name: "fare", in: "package:fares/fares.dart" });
    expect(sections.reduce((sum, change) => sum + change.after - change.before, 0)).toBe(
      after.bytes - report.bytes,
    );

    expect((await cli(app, diff)).stdout).toMatch(
      /Package\n +\+[\d.]+ kB +new +0 B +[\d.]+ kB {2}package:fares\n/,
    );
    expect((await cli(app, [...diff, "--markdown"])).stdout).toMatch(
      /--: \|\n\| `package:fares` \| \+[\d.]+ kB \| new \|/,
    );
  });

  test("--why lists its other importers", async () => {
    const { why } = await built(app, ["size", "--offline", "--why", "fares"]);
    expect(why[0].otherImports).toEqual([
      { from: "package:route_planner/railway.dart", to: "package:fares/fares.dart", kind: "import", line: 1 },
    ]);
  });

  test("a relative budget names it, until the baseline is saved again", async () => {
    const budgets = [
      { max: "+1 kB", zipped: true },
      { max: "+5%" },
      { package: "fares", max: "+50%" },
      { package: "table", max: "+10%" },
    ];
    const options = { baseline: "before.json", budgets };
    const over = await withOptions(options);
    expect(over.exitCode).toBe(1);
    expect(over.diagnostics.map(({ message }) => message)).toEqual([
      expect.stringMatching(
        /^linux-x64 .* in the baseline, \+1 kB\)\.\nWhat grew most:\n[\s\S]* kB {2}package:fares/,
      ),
      expect.stringMatching(/^package:fares in linux-x64 .*\n.*\n.* kB {2}fare/),
    ]);
    expect((await withOptions(options, ["size", "--save", "before.json"])).exitCode).toBe(0);
    expect((await withOptions(options)).exitCode).toBe(0);
  });
});
