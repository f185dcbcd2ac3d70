import { expect, test } from "vitest";
import { parseRecordedUses, stringifyRecordedUses, usesOfPackage } from "../../src/dart/recorded-uses.ts";

const definition = (owner: string, name: string) => ({ path: [{ name }], uri: `package:${owner}/a.dart` });
const call = (...positional: number[]) => ({ type: "with_arguments", loading_unit_index: 0, positional });

test("a package gets its own uses and their constants, renumbered and with exact numbers", () => {
  const all = JSON.stringify({
    constants: [
      { type: "string", value: "of another package" },
      { type: "int", value: "LARGE" },
      { type: "double", value: { type: "number", value: "WHOLE" } },
      { type: "map", value: [{ key: 1, value: 2 }] },
      { type: "instance", definition_index: 0, value: { text: 0 } },
      { type: "instance", definition_index: 2, value: { map: 3 } },
    ],
    definitions: [definition("zipper", "Other"), definition("zip", "pack"), definition("zip", "Level")],
    loading_units: [{ name: "1" }],
    uses: {
      instances: [{ definition_index: 0, uses: [{ type: "constant", constant_index: 4 }] }],
      static_calls: [{ definition_index: 1, uses: [call(5, 4)] }],
    },
  })
    .replace('"LARGE"', "9007199254740993")
    .replace('"WHOLE"', "1.0");
  const text = stringifyRecordedUses(usesOfPackage(parseRecordedUses(all), "zip"));
  expect(text).toMatch(/"value":9007199254740993\}.*"value":1\.0\}/);
  expect(JSON.parse(text)).toMatchObject({
    constants: [
      { type: "int" },
      { type: "double" },
      { type: "map", value: [{ key: 0, value: 1 }] },
      { type: "instance", definition_index: 1, value: { map: 2 } },
      { type: "unsupported" },
    ],
    definitions: [definition("zip", "pack"), definition("zip", "Level")],
    uses: { instances: [], static_calls: [{ definition_index: 0, uses: [call(3, 4)] }] },
  });
});

test("the experimental format is not read", () => {
  expect(parseRecordedUses('{ "constants": [], "recordings": [] }')).toBeUndefined();
});
