import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { type Constant, constantValue, readProgram } from "../../../../src/kernel/index.ts";
import { type Call, fail, record } from "./stand-in.ts";

const OPTIONS = [
  "kernel-file",
  "class-library-uri",
  "class-name",
  "annotation-class-name",
  "annotation-class-library-uri",
];

/** Reads the real kernel file and reports the constants of one class and its subtypes, and their other uses, as the real one does. */
export function main(call: Call) {
  record(call);
  const options = Object.fromEntries(OPTIONS.map((name) => [name, { type: "string" as const }]));
  const { values } = parseArgs({ args: call.args, options });
  const [kernel, library, name, marker, markerLibrary] = OPTIONS.map(
    (option) => values[option] ?? fail(`Option ${option} is mandatory.`, 255),
  );

  const constants = new Set<Constant>();
  const nonConstantLocations: unknown[] = [];
  const isMarker = (annotation) => annotation.constant?.class?.is(markerLibrary, marker);
  const matches = (reference) =>
    reference?.declaration?.ancestors?.some((ancestor) => ancestor.reference.is(library, name));
  // Tree shaking moves a constant argument into the function that takes it, even one of dart:core.
  for (const each of readProgram(readFileSync(kernel)).allLibraries()) {
    each.visit({
      Class: { enter: ({ annotations }) => !annotations.some(isMarker) },
      InstanceConstant(constant) {
        if (matches(constant.class)) constants.add(constant);
      },
      ConstructorInvocation({ target }, _, { location }) {
        if (matches(target.owner)) nonConstantLocations.push(location);
      },
    });
  }
  console.log(JSON.stringify({ constantInstances: [...constants].map(constantValue), nonConstantLocations }));
}
