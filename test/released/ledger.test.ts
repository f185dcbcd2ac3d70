import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { built } from "../support/cli.ts";
import { writeTree } from "../support/files.ts";
import { sha256 } from "../support/programs.ts";
import { copyOf, fixture } from "./fixture.ts";

test("a released ledger lets a build delete the stale files that it lists, unless they were edited", async () => {
  const project = copyOf("generated");
  // The release named a ledger after the generator's folder, command and outputs.
  const name = sha256(JSON.stringify([project, ["node", "words.mjs"], ["lib/*.g.dart"]])).slice(0, 16);
  writeTree(project, {
    [`.dart_tool/dart_build/generate/${name}.json`]: readFileSync(fixture("ledger.json")),
    "words/a.txt": "changed",
    "lib/c.g.dart": "// Edited by hand.",
    "lib/mine.g.dart": "// Never generated.",
  });
  for (const word of ["b", "c"]) rmSync(join(project, `words/${word}.txt`));

  await built(project, ["debug", "--offline"]);
  const lib = join(project, "lib");
  expect(
    Object.fromEntries(readdirSync(lib).map((file) => [file, readFileSync(join(lib, file), "utf8")])),
  ).toEqual({
    "a.g.dart": "const a = 'changed';\n",
    "c.g.dart": "// Edited by hand.",
    "mine.g.dart": "// Never generated.",
  });
});
