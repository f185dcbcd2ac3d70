import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readDefineFile } from "../../src/dart/project/defines.ts";
import { cliJson, dartProject } from "../support/cli.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { printed, printing } from "../support/programs.ts";

const showing = (keys: string[]) =>
  printing(
    `jsonEncode({${keys.map((key) => `'${key}': const String.fromEnvironment('${key}', defaultValue: 'unset')`)}})`,
    "import 'dart:convert';",
  );

test.each(["release", "debug"])("awkward values arrive unchanged in a %s build", async (mode) => {
  const values = {
    COMMA: "a,b",
    EQUALS: "x=y==",
    URL: "https://example.com/a?b=c&d=%20#e",
    SPACE: " two  words ",
    NEWLINE: "one\ntwo",
    EMPTY: "",
    WIDE: "中文🙂",
    SHELL: `$(true) "a" 'b' \\ <<project>>`,
  };
  const dir = dartProject({ "bin/app.dart": showing(Object.keys(values)) });
  const flags = Object.entries(values).map(([key, value]) => `-D${key}=${value}`);
  expect(JSON.parse(await printed(dir, [mode, "--offline", ...flags]))).toEqual(values);
});

test("flags beat the config, single defines beat files, and later files win", async () => {
  const dir = dartProject({
    "bin/app.dart": showing(["A", "B", "C", "D", "E"]),
    "dart-build.config.yaml": "defines: { A: config, B: config, E: 5 }\n",
    "one.env": "B=one\nC=one\nD=one\n",
    "two.json": '{ "C": "two", "D": "two" }',
  });
  const flags = ["--dart-define=D=flag", "--define-from-file", "one.env", "--dart-define-from-file=two.json"];
  const values = JSON.parse(await printed(dir, ["debug", "--offline", ...flags]));
  expect(values).toEqual({ A: "config", B: "one", C: "two", D: "flag", E: "5" });
});

test("a define without a value is refused", async () => {
  expect(await cliJson(tempDir(), ["release", "-DKEY"])).toMatchObject({
    exitCode: 2,
    error: { code: "define-invalid" },
  });
});

test.each([
  ["a NUL character", "secret\0"],
  ["over 130000 bytes", "secret".padEnd(130_000)],
])("a define with %s is refused without showing its value", async (problem, value) => {
  const dir = dartProject({ "bin/app.dart": showing([]), "a.json": JSON.stringify({ KEY: value }) });
  const result = await cliJson(dir, ["debug", "--offline", "--define-from-file", "a.json"]);
  expect(result).toMatchObject({
    exitCode: 2,
    error: { code: "define-invalid", message: `The define "KEY" has ${problem}.` },
  });
  expect(JSON.stringify(result)).not.toContain("secret");
});

test("a define that is read without const fails the build, since it would get its default", async () => {
  const dir = dartProject({
    "lib/env.dart": "part 'api.dart';\nfinal other = String.fromEnvironment('OTHER');",
    "lib/api.dart": `part of 'env.dart';
      final api = String.fromEnvironment('API');
      String read(String name) => String.fromEnvironment(name);`,
    "bin/app.dart": printing("api", "import 'package:app/env.dart';"),
  });
  const { exitCode, diagnostics } = await cliJson(dir, ["debug", "--offline", "-DAPI=live"]);
  expect(exitCode).toBe(1);
  expect(diagnostics.toSorted((a, b) => a.location.line - b.location.line)).toMatchObject([
    {
      code: "define-not-constant",
      severity: "error",
      location: { file: join(dir, "lib/api.dart"), line: 2 },
    },
    { code: "define-not-constant", severity: "warning", location: { line: 3 } },
  ]);

  writeTree(dir, { "bin/app.dart": printing("read('HOST')", "import 'package:app/env.dart';") });
  const { error } = await cliJson(dir, ["debug", "--offline", "-DHOST=live"]);
  expect(error).toMatchObject({ code: "define-not-constant", message: expect.stringContaining("HOST") });
});

test("the longest define arrives whole", async () => {
  const values = { KEY: "x".repeat(130_000 - "KEY=".length) };
  const dir = dartProject({ "bin/app.dart": showing(["KEY"]), "a.json": JSON.stringify(values) });
  expect(JSON.parse(await printed(dir, ["release", "--offline", "--define-from-file", "a.json"]))).toEqual(
    values,
  );
});

describe("define files", () => {
  const read = (text: string) => readDefineFile(join(tempDir({ defines: text }), "defines"));
  const savedAs = [
    ["clean", (text: string) => text],
    ["with CRLF and a byte-order mark", (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
    ["with blank lines and indentation", (text: string) => `\n\n${text.replaceAll("\n", "  \n\n\t")}`],
  ] as const;

  test.each(savedAs)("dotenv, %s", (_, save) => {
    const text = `# A comment\nA=1\nB = "two # words" # why\nC='x'\nD=a=b\nE=\nF=中文 # why\nG=two words\n`;
    expect(read(save(text))).toEqual({
      A: "1",
      B: "two # words",
      C: "x",
      D: "a=b",
      E: "",
      F: "中文",
      G: "two words",
    });
  });

  test("an empty define may follow a long value, and a key may be written on one line", () => {
    const [long, pem] = ["QUJD".repeat(16), "-----BEGIN KEY-----\\nQUJD\\n-----END KEY-----"];
    const values = { A: long, S3_URL: "", B: long, baseUrl: "", SEP: "=", KEY: pem };
    expect(
      read(
        Object.entries(values)
          .map((entry) => entry.join("="))
          .join("\n"),
      ),
    ).toEqual(values);
  });

  test.each(savedAs)("JSON gives each value as Dart prints it, %s", (_, save) => {
    const text = `{\n"A": 1.0,\n"B": 9007199254740993,\n"C": [true, null, "x"],\n"D": {"2": 1, "1": "a\\nb"}\n}\n`;
    expect(read(save(text))).toEqual({
      A: "1.0",
      B: "9007199254740993",
      C: "[true, null, x]",
      D: "{2: 1, 1: a\nb}",
    });
  });

  test.each([
    ["A=1\nexport B=secret\n", 2],
    ['A="""secret\n"""\n', 1],
    ["A=1\nKEY=-----BEGIN KEY-----\nsecret==\n", 2],
    [`KEY=${"QUJD".repeat(16)}\nsecretQUJ=\n`, 2],
    [`KEY="${"QUJD".repeat(16)}\nsecret=="\n`, 2],
    ['{ "A": secret }', undefined],
    ['{\n"A": "secret",\n}', 3],
    [`{ "A": ${"[".repeat(200)}${"]".repeat(200)} }`, undefined],
  ])("a bad one is refused by its line, and not quoted: %#", (text, line) => {
    expect(() => read(text)).toThrow(
      expect.objectContaining({
        message: expect.not.stringContaining("secret"),
        diagnostic: expect.objectContaining({
          code: "define-file-invalid",
          location: expect.objectContaining({ line }),
        }),
      }),
    );
  });
});
