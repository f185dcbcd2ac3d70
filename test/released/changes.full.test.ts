import { describe, expect, test } from "vitest";
import { breakingChanges } from "../../scripts/api/compare.ts";
import { printReport } from "../../scripts/api/print.ts";
import { readSurface } from "../../scripts/api/read.ts";
import type { Surface } from "../../scripts/api/surface.ts";
import { tempDir } from "../support/files.ts";

describe("a change to a small package", () => {
  const RELEASE = `
interface Inner { depth: number }
export type Mode = "debug" | "release";
export type Event = { type: "start" } | { type: "end"; ms: number };
export interface Options { mode?: Mode; tags?: readonly string[]; on?: (event: Event) => void }
export interface Result { readonly size: number; inner: Inner; files: string[] }
export declare class Tool { run(name: string): void; private secret; }
export declare function build(options: Options): Promise<Result>;
export declare function define<T>(config: T & (Options | ((context: { mode: Mode }) => Options))): T;
export {};`;

  const BREAKING = [
    ["export type Mode", "type Mode", "Mode: lib no longer exports the type"],
    [
      "export declare class Tool {",
      "export interface Tool {} declare class Gone {",
      "Tool: lib no longer exports the value",
    ],
    [
      "export declare class Tool",
      "export type { Tool }; declare class Tool",
      "Tool: lib no longer exports the value",
    ],
    ['"debug" | ', "", 'Options.mode: lost the case "debug"'],
    ['{ type: "start" } | ', "", 'Event: lost the case { type (writable): "start" }'],
    ["mode?: Mode;", "", "Options.mode: was removed"],
    ["mode?:", "mode:", "Options.mode: lost the case undefined"],
    ["mode?:", "out: string; mode?:", "Options.out: is new and required (string)"],
    ["readonly string[]", "string[]", "Options.tags: lost the case ReadonlyArray<string>"],
    ["files: string[]", "files: readonly string[]", "Result.files: lost the case Array<string>"],
    ["size:", "size?:", "Result.size: may now be undefined"],
    ["inner:", "readonly inner:", "Result.inner: is now read-only"],
    ["depth: number", "depth: string", "Inner.depth: lost the case number"],
    ["name: string", 'name: "a"', "Tool.run(0): lost the case string"],
    ["name: string", "name: string, cwd: string", "Tool.run(1): is new and required (string)"],
    ["{ mode: Mode }", "{}", "define(0)(0).mode: was removed"],
    ["run(", "private run(", "Tool.run: was removed"],
    ["(event: Event)", "()", "Options.on(0): was removed"],
  ];
  const ADDING = [
    ["export {}", "export declare const version: string"],
    ["mode?:", "out?: string; mode?:"],
    ["{ mode: Mode }", "{ mode: Mode; flavor: string }"],
    ["inner:", "ms: number; inner:"],
    ['"release"', '"release" | "profile"'],
    ["name: string", "name: string | URL, cwd?: string"],
    ["run(", "run(id: number): void; run("],
    ["(event: Event)", "(event: Event, index: number)"],
    ["interface Inner { depth: number }", "interface Deep { depth: number } type Inner = Deep;"],
  ];
  const INVISIBLE = [
    ["export interface Options", "/** A comment. */ export interface Options"],
    ["interface Inner { depth: number }", 'import type { Inner } from "./moved.js";'],
    ['"debug" | "release"', '"release" | "debug"'],
    ["options: Options", "settings: Options"],
    ["private secret;", ""],
  ];

  const surfaces = new Map<string, Surface>();
  function surfaceWith(from: string, to: string) {
    const text = RELEASE.replace(from, to);
    if (!surfaces.has(text)) {
      const folder = tempDir({
        "index.d.ts": text,
        "moved.d.ts": "export interface Inner { depth: number }",
      });
      surfaces.set(text, readSurface(folder, { lib: "index.d.ts" }));
    }
    return surfaces.get(text);
  }
  const released = () => surfaceWith("", "");

  test.each(BREAKING)("from `%s` to `%s` breaks it", (from, to, problem) => {
    expect(breakingChanges(released(), surfaceWith(from, to))).toContain(problem);
  });

  test.each(ADDING)("from `%s` to `%s` changes only the report", (from, to) => {
    expect(breakingChanges(released(), surfaceWith(from, to))).toEqual([]);
    expect(printReport(surfaceWith(from, to))).not.toBe(printReport(released()));
  });

  test.each(INVISIBLE)("from `%s` to `%s` changes nothing", (from, to) => {
    expect(RELEASE).toContain(from);
    expect(printReport(surfaceWith(from, to))).toBe(printReport(released()));
  });
});
