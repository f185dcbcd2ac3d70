import { spawnSync } from "node:child_process";
import { mkdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { patternWarning, renderPortableDepfile } from "../../src/system/files/depfile.ts";
import { tempDir, writeTree } from "../support/files.ts";
import { has } from "../support/needs.ts";

const PUNCTUATION = [..." \t!\"#$%&'()*+,:;<=>?@[\\]^`{|}~é", "\\ ", "\\#", ":=", " = ", "(x)", "[x]"];
/** Ninja 1.11 cannot read these. It then runs the build every time, which is never stale. */
const BEYOND_NINJA = /[\t"&'*<>?^`|]|\\#|:$/;

const places = {
  "an input's folder": (text: string) => ({ input: `a${text}b/in`, output: "out" }),
  "the output's folder": (text: string) => ({ input: "in", output: `a${text}b/out` }),
  "the end of an input": (text: string) => ({ input: `a${text}`, output: "out" }),
  "the end of a folder that is an input": (text: string) => ({
    input: `a${text}`,
    output: "out",
    folder: true,
  }),
};

/** Whether Make and Ninja each find work to do, before and after the input changes. Undefined if it is refused. */
function verdicts({ input, output, folder = false }) {
  const dir = tempDir({ z: "", [output]: "", ...(!folder && { [input]: "" }) });
  if (folder) mkdirSync(join(dir, input));
  const touch = (name: string, time: number) => utimesSync(join(dir, name), time, time);
  for (const name of ["z", input, output]) touch(name, name === output ? 2000 : 1000);
  try {
    writeTree(dir, { "d.d": renderPortableDepfile([join(dir, output)], [join(dir, input), join(dir, "z")]) });
  } catch (error) {
    expect(error.code).toBe("depfile-path-invalid");
    return undefined;
  }
  writeTree(dir, {
    Makefile: "include d.d\n%/out:\n\t@true\n",
    "build.ninja": `rule r\n command=true\n depfile=d.d\n generator=1\nbuild ${join(dir, output).replace(/[ :$]/g, "$$$&")}: r\n`,
  });
  const ask = () => ({
    make: spawnSync("make", ["-qr"], { cwd: dir }).status,
    ninja: Number(!spawnSync("ninja", ["-n"], { cwd: dir }).stdout.includes("no work")),
  });
  const before = ask();
  touch(input, 3000);
  const after = ask();
  return { make: [before.make, after.make], ninja: [before.ninja, after.ninja] };
}

describe.runIf(has("make", "ninja"))("Make and Ninja read a path rightly, or it is refused, in", () => {
  test.each([
    ["an input's folder", [";", "|"]],
    ["the output's folder", ["\t", ";", "=", ":=", " = "]],
    ["the end of an input", [" ", "\t", ";", "\\", "|", "\\ ", " = ", "(x)"]],
    ["the end of a folder that is an input", [";", "|"]],
  ])("%s", (place, refused) => {
    for (const text of PUNCTUATION) {
      const paths = places[place](text);
      if (patternWarning([paths.output])) continue;
      const expected = refused.includes(text)
        ? undefined
        : { make: [0, 1], ninja: [BEYOND_NINJA.test(text) ? expect.any(Number) : 0, 1] };
      expect.soft(verdicts(paths), JSON.stringify(text)).toEqual(expected);
    }
  });
});

test("an output that Make takes for a pattern gets a warning", () => {
  expect(patternWarning(["/a%2Fb/out"])).toMatchObject({ severity: "warning" });
  expect(patternWarning(["/a/out"])).toBeUndefined();
});
