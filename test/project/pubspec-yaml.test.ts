import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { readYamlFile } from "../../src/dart/project/yaml-file.ts";
import { pubspec, testEnv } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { sdk } from "../support/sdks.ts";

async function save(text: string) {
  const cwd = tempDir({ "pubspec.yaml": pubspec("app", `${text}\nlast: 1\n`) });
  const { failed } = await execa(sdk.dart, ["pub", "get", "--offline"], { cwd, env: testEnv, reject: false });
  return { file: join(cwd, "pubspec.yaml"), accepted: !failed };
}

test.each([
  ['x: "one\nand: # two"', "one and: # two"],
  ["x: 'one\r\n\ttwo'", "one two"],
  ["x: [\na,\n\tb c\n]", ["a", "b c"]],
  ['x:\n  y: {a: [1,\n2], b: "c\nd"}\n  z:\n    - [e,\nf]', { y: { a: [1, 2], b: "c d" }, z: [["e", "f"]] }],
  ['x: ["a"]# note', ["a"]],
  [`a: &a 1\nx: [${"*a,".repeat(150)}]`, Array(150).fill(1)],
])("what pub accepts is read, and its lines are known: %#", async (text, value) => {
  const { file, accepted } = await save(text);
  const yaml = readYamlFile(file);
  expect([accepted, yaml.value.x]).toEqual([true, value]);
  expect(yaml.locate("last").line).toBe(4 + text.split("\n").length);
});

test.each(['x: "open', "x: [a,\nb]\nx: 1", "x: [a,\nb]\n---"])(
  "what pub refuses is refused: %j",
  async (text) => {
    const { file, accepted } = await save(text);
    expect(accepted).toBe(false);
    expect(() => readYamlFile(file)).toThrow("not valid YAML");
  },
);
