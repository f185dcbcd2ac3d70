import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Call, fail, record } from "./stand-in.ts";

const STAGES = ["sksl", ...["metal", "gles", "gles3", "vulkan"].map((api) => `runtime-stage-${api}`)];
const VALUES = ["sl", "spirv", "input", "input-type", "include"];

/**
 * Resolves `#include` as the real one does, and writes the stages and the resulting text in place of a program.
 * `#error` fails every stage, and a `while` loop fails SkSL, which has none.
 */
export function main(call: Call) {
  record(call);
  const stages: string[] = [];
  const values = new Map<string, string[]>();
  for (const arg of call.args) {
    const [, name = "", value] = /^--([^=]+)(?:=(.*))?$/s.exec(arg) ?? [];
    if (STAGES.includes(name)) stages.push(name);
    else if (VALUES.includes(name) && value) values.set(name, [...(values.get(name) ?? []), value]);
    else if (name !== "iplr") fail(`Invalid flag specified: ${arg}`);
  }
  const required = (name: string) => values.get(name)?.[0] ?? fail(`--${name} was empty.`);
  if (stages.length === 0) fail("Either a target platform was not specified, or no runtime stages were.");

  const expand = (file: string): string => {
    return readFileSync(file, "utf8").replace(/^#include [<"](.+)[>"]/gm, (_, name) => {
      const found = [dirname(file), ...(values.get("include") ?? [])]
        .map((folder) => join(folder, name))
        .find(existsSync);
      return found ? expand(found) : fail(`${file}:1: error: '#include' : Included file not found: ${name}`);
    });
  };
  const input = required("input");
  const text = expand(input);
  if (text.includes("#error")) fail(`${input}:1: error: '#error' : stop`);
  if (stages.includes("sksl") && /\bwhile\b/.test(text)) fail("SkSL Error: while loops are not supported");

  writeFileSync(required("sl"), `stand-in shader for ${stages.join(" ")}\n${text}`);
  writeFileSync(required("spirv"), "");
}
