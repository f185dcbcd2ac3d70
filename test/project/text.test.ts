import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { readDataConfig } from "../../src/config/data-file.ts";
import { readDefineFile } from "../../src/dart/project/defines.ts";
import { readYamlFile } from "../../src/dart/project/yaml-file.ts";
import { iosInfoPlist } from "../../src/plugins/package/info-plist.ts";
import { cliJson } from "../support/cli.ts";
import { type Tree, tempDir } from "../support/files.ts";
import { helloProject, printed, printing } from "../support/programs.ts";
import { sdk } from "../support/sdks.ts";

const latin1 = (text: string) => Buffer.from(text, "latin1");
const fileWith = (content: string | Uint8Array) => join(tempDir({ file: content }), "file");

describe("a define in a config keeps its spelling", () => {
  const SPELLINGS = [
    "1.10",
    "2.0",
    "007",
    "1234567890123456789",
    "1234e56",
    "0x1F",
    "+1",
    "-0",
    ".inf",
    "1.",
  ];
  const definesIn = async (files: Tree) =>
    ((await readDataConfig(join(tempDir(files), Object.keys(files)[0]))) as { defines: unknown }).defines;

  test.each(SPELLINGS)("%s, as a key and as a value", async (text) => {
    expect(await definesIn({ "c.yaml": `defines:\n  K: ${text} # why\n  ${text}: x\n` })).toEqual({
      K: text,
      [text]: "x",
    });
  });

  test.each<Tree>([
    { "c.json": '{ "defines": { "K": 1.10 } }' },
    { "package.json": '{ "dart-build": { "defines": { "K": 1.10 } } }' },
    { "c.yaml": "plugins: [[mine, { v: &v 1.10 }]]\ndefines: { K: *v }" },
    { "c.yaml": "plugins: [[mine, &all { K: 1.10 }]]\ndefines: *all" },
  ])("%j", async (files) => {
    expect(await definesIn(files)).toEqual({ K: "1.10" });
  });

  test("up to the program, whatever the case of the config's name and the files beside it", async () => {
    const dir = helloProject({
      "bin/app.dart": printing("const String.fromEnvironment('K')"),
      "x.JSON": '{ "defines": { "K": 1234567890123456789 } }',
      "package.json": "{ someone else's",
    });
    expect(await printed(dir, ["debug", "--offline", "--config", "x.JSON"])).toBe("1234567890123456789");
  });
});

test.each([
  ["dart-build.config.yaml", latin1("# Ours\ndefines: { K: Café }"), "config-invalid", "not UTF-8"],
  [
    "dart-build.config.ts",
    latin1("export default { defines: { K: 'Café' } };"),
    "config-invalid",
    "not UTF-8",
  ],
  [
    "dart-build.config.ts",
    "export default { defines: { K: 1234567890123456789 } };",
    "define-invalid",
    "rounds",
  ],
  ["dart-build.config.json", '{ "defines": { "K": "\\ud83d" } }', "define-invalid", "surrogate"],
])("%s is refused where its text would change (%#)", async (name, content, code, cause) => {
  expect(await cliJson(helloProject({ [name]: content }), ["debug", "--dry-run"])).toMatchObject({
    exitCode: 2,
    error: { code, message: expect.stringContaining(cause) },
  });
});

describe("a define file", () => {
  test.each([
    [latin1("A=1\r\nK=Café\r\n"), 2],
    [latin1('{\n\n"Café": 1 }'), 3],
    [Buffer.from("K=1", "utf16le"), undefined],
  ])("that is not UTF-8 is refused, with the line (%#)", (bytes, line) => {
    const file = fileWith(bytes);
    const diagnostic = {
      code: "define-file-invalid",
      message: "This file is not UTF-8.",
      location: { file, line },
    };
    expect(() => readDefineFile(file)).toThrow(
      expect.objectContaining({ diagnostic: expect.objectContaining(diagnostic) }),
    );
  });

  test.each([
    [latin1("# Café\nK=tea"), "tea"],
    [Buffer.from("\uFEFFK=Café", "utf16le"), "Café"],
    ["K=\uFFFD", "\uFFFD"],
  ])("is read if no value is spoilt (%#)", (content, value) => {
    expect(readDefineFile(fileWith(content))).toEqual({ K: value });
  });
});

describe("a property list template", () => {
  const values = [
    "<real>1.0</real>",
    "<real>1e-7</real>",
    "<integer>18446744073709551615</integer>",
    "<integer>0x1F</integer>",
    "<string>a&#13;b\u2028c &amp; ü</string>",
    "<dict><key>MinimumOSVersion</key><string>inner</string></dict>",
  ].map((value, index) => `  <key>${9 - index}</key>${value}\n`);
  const template = (rest: string) =>
    `<plist version="1.0">\n<dict>\n  <key>CFBundleExecutable</key><string>App</string>\n${values.join("")}${rest}</dict>\n</plist>\n`;
  const plistFrom = (content: string | Uint8Array) => iosInfoPlist(sdk.runtime, fileWith(content), "15.0");

  test("keeps all but its minimum version", () => {
    const stating = (value: string) => template(`  <key>MinimumOSVersion</key>${value}\n`);
    expect(plistFrom(stating("<real>9.0</real>"))).toContain(stating("<string>15.0</string>"));
    expect(plistFrom(template(""))).toContain(
      template("  <key>MinimumOSVersion</key>\n  <string>15.0</string>\n"),
    );
  });

  test("gives the same in UTF-16 with CRLF, and is refused in Latin-1", () => {
    const saved = `\uFEFF<?xml version="1.0" encoding="UTF-16"?>\n${template("")}`.replaceAll("\n", "\r\n");
    expect(plistFrom(Buffer.from(saved, "utf16le"))).toBe(plistFrom(template("")));
    expect(() => plistFrom(latin1(template("")))).toThrow("not UTF-8");
  });
});

test.each([
  [() => readDefineFile(fileWith('// Ours.\n{ "K": 1 }')), "before the JSON object"],
  [() => readYamlFile(fileWith("a: 1\nb:\u00A02\nc: 3")), "no-break space"],
  [() => readYamlFile(fileWith("defines:\n  A: !pass123")), /^YAML takes this for a tag\D*$/],
  [() => readYamlFile(fileWith("defines:\n  A: !pass!123")), /^YAML takes this for a tag\D*$/],
])("a slip that is hard to see is named (%#)", (read, cause) => {
  expect(read).toThrow(cause);
});
