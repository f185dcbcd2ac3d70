import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { inspectKernel } from "../../src/commands/inspect/kernel.ts";
import { embeddedSources } from "../../src/dart/compiler/source-table.ts";
import { checkKernel } from "../../src/dart/load-checks/kernel.ts";
import { hasMain } from "../../src/dart/load-checks/main.ts";
import { factMismatch } from "../../src/kernel/binary/self-check.ts";
import { type Program, print, readProgram } from "../../src/kernel/index.ts";
import { platformFacts } from "../../src/kernel/schema/platform-facts.ts";
import { schema } from "../../src/kernel/schema/schema.ts";
import { explain } from "../../src/plugins/size/why.ts";
import { tempDir } from "../support/files.ts";
import { sdk, sdks } from "../support/sdks.ts";
import { compileWithPart, OTHER, runOnVm } from "./format-support.ts";
import { MAIN } from "./support/app.ts";
import { open, refusal } from "./support/compile.ts";
import { convert, NEWER } from "./support/convert.ts";

describe("a format that is newer than the known ones", () => {
  let original: Buffer;
  let same: Buffer;
  /** Its parts have another layout. */
  let changed: Buffer;
  const onTrial = (file: Buffer) => open(file, sdk, { tryNewerFormat: true });
  const edit = (program: Program, uri: string) => {
    const { builder: b } = program;
    const path = uri === MAIN ? `${MAIN}#greeting` : `${OTHER}#same`;
    program.procedure(path).function.body = b.return("edited");
    return program.write();
  };
  const statuses = (file: Buffer) =>
    Object.fromEntries(checkKernel(file, { name: "the VM" }).map(({ name, status }) => [name, status]));

  beforeAll(async () => {
    original = await compileWithPart();
    same = convert(original, NEWER);
    changed = convert(original, 138);
    changed.writeUInt32BE(NEWER, 4);
  });

  test("is refused by readProgram, which knows nothing of the SDK", () => {
    expect(refusal(() => readProgram(same))?.code).toBe("kernel-format-unsupported");
  });

  test("is edited if it has the newest layout, and keeps its number", async () => {
    const written = Buffer.from(edit(onTrial(same), MAIN));
    expect(written.readUInt32BE(4)).toBe(NEWER);
    expect(await runOnVm(convert(written, 130))).toBe("edited");
  });

  test("has a library refused that does not decode, while another can be edited", () => {
    expect(refusal(() => edit(onTrial(changed), MAIN))).toMatchObject({
      code: "kernel-format-unsupported",
      message: expect.stringMatching(new RegExp(`format ${NEWER}.* differs from format 141`)),
    });
    const written = Buffer.from(edit(onTrial(changed), OTHER));
    written.writeUInt32BE(138, 4);
    expect(readProgram(written).libraries().map(print).join()).toMatch(/"hello".*"edited"/s);
  });

  test("has a library refused that decodes, but encodes to other bytes", () => {
    const file = Buffer.from(same);
    const { start } = onTrial(file).procedure(`${OTHER}#same`).function.pendingBody;
    // The position of the variable in `return value`, which only the VM goes by.
    file[file.indexOf(224, start) + 3]++;
    expect(refusal(() => edit(onTrial(file), OTHER))).toMatchObject({
      code: "kernel-format-unsupported",
      message: expect.stringContaining(`Encoding ${OTHER} again gives other bytes`),
    });
  });

  test("is inspected, or else described by its headers", () => {
    const { text, json } = inspectKernel(same);
    expect(text).toContain(`${NEWER} (new to dart-build, read as 141)`);
    expect(json.main).toBe(`${MAIN}#main`);
    expect(inspectKernel(same, { print: "main.dart#greeting" }).text).toContain('"hello"');
    expect(inspectKernel(changed).text).toContain(`${NEWER} (not supported)`);
    expect(refusal(() => inspectKernel(changed, { verify: true }))?.code).toBe("kernel-format-unsupported");
  });

  test("has its imports followed by size --why", () => {
    const build = { project: { name: "app" }, sources: [], sourceUri: () => MAIN };
    const why = (file: Buffer) => {
      const kernel = { file: { path: join(tempDir({ file }), "file") }, platform: { path: sdk.platform } };
      return explain(OTHER, kernel, build, { target: "linux-x64", parts: [] });
    };
    expect(why(same).chain).toEqual([{ from: MAIN, to: OTHER, kind: "import", line: 1 }]);
    expect(refusal(() => why(changed))?.code).toBe("kernel-format-unsupported");
  });

  test("gets the load checks, which never take another layout for damage", () => {
    expect(statuses(same)).toMatchObject({ sources: "passed", references: "passed", main: "passed" });
    expect(statuses(changed)).toMatchObject({ components: "passed", references: "unchecked" });
  });

  test("has its index read only if that is laid out as before", () => {
    const texts = embeddedSources(changed).map(({ bytes }) => bytes.toString());
    expect(texts).toContain("Object same(Object value) => value;");
    expect(hasMain(changed)).toBe(true);

    // One more word between main and the bounds of the libraries, as formats before 127 have.
    const at = changed.length - 4 * (3 + changed.readUInt32BE(changed.length - 8));
    const longer = Buffer.concat([changed.subarray(0, at), Buffer.alloc(4), changed.subarray(at)]);
    longer.writeUInt32BE(longer.length, longer.length - 4);
    expect([hasMain(longer), embeddedSources(longer)]).toEqual([undefined, []]);
    expect(statuses(longer)).toMatchObject({ components: "passed", main: "unchecked" });
    longer.writeUInt32BE(122, 4);
    expect([hasMain(longer), embeddedSources(longer).length]).toEqual([true, texts.length]);
  });
});

describe("the facts about the platform", () => {
  test.each(sdks)("hold for Dart $version", ({ platform, productPlatform }) => {
    for (const path of [platform, productPlatform])
      expect(factMismatch(readProgram(readFileSync(path)))).toBeUndefined();
  });

  test("cannot be met by a file that lacks the declarations", async () => {
    expect(factMismatch(readProgram(await compileWithPart()))).toMatch(/lacks most/);
  });

  /** The platform has no declaration with one of these that can be relied on. */
  const WITHOUT_EXAMPLE = {
    Class: ["isMacro"],
    Field: ["isCovariant", "isExtensionMember", "isInternal", "isErroneous"],
    Constructor: ["isExternal", "isErroneous"],
    Procedure: ["isInternal", "hasWeakTearOffPragma", "isErroneous"],
    Variable: ["isCovariant", "isErroneouslyInitialized"],
  };
  const platform = readProgram(readFileSync(sdk.platform));

  /** What the check says if the bit that the schema has at `index` comes from `from(index)`. */
  function withMovedBits(kind: string, from: (index: number) => number) {
    const { bits } = schema[kind].fields.flags;
    const nodes = new Set<object>();
    for (const path of platformFacts[kind].flatMap(([, ...examples]) => examples)) {
      const declaration = platform.find(path.replace(/\(.*/, ""));
      if (kind === "Variable") declaration?.visit({ Variable: (node) => nodes.add(node) });
      else if (declaration) nodes.add(declaration);
    }
    const saved = [...nodes].map((node) => [node, bits.map((bit) => node[bit])] as const);
    const assign = (source: (index: number) => number) => {
      for (const [node, values] of saved)
        for (const [index, bit] of bits.entries()) node[bit] = values[source(index)] ?? false;
    };
    assign(from);
    const mismatch = factMismatch(platform);
    assign((index) => index);
    return mismatch;
  }

  test.each(Object.entries(WITHOUT_EXAMPLE))("catch a swap or a shift of a %s's flags", (kind, unknown) => {
    const bits: string[] = schema[kind].fields.flags.bits;
    const lastKnown = bits.findLastIndex((bit) => !unknown.includes(bit));
    const missed: string[] = [];
    const expectCaught = (change: string, from: (index: number) => number) => {
      if (!withMovedBits(kind, from)?.includes("have moved")) missed.push(change);
    };
    for (const [a, name] of bits.entries()) {
      for (let b = 0; b < a; b++) {
        if (unknown.includes(name) && unknown.includes(bits[b])) continue;
        expectCaught(`${name} and ${bits[b]} swapped`, (index) =>
          index === a ? b : index === b ? a : index,
        );
      }
      if (a > lastKnown) continue;
      expectCaught(`a new bit before ${name}`, (index) => (index < a ? index : index === a ? -1 : index - 1));
      expectCaught(`${name} removed`, (index) => (index < a ? index : index + 1));
    }
    expect(missed).toEqual([]);
    expect(factMismatch(platform)).toBeUndefined();
  });
});
