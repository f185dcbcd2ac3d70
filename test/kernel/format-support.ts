import { execa } from "execa";
import { tempDir } from "../support/files.ts";
import { sdk } from "../support/sdks.ts";
import { compile } from "./support/compile.ts";

export const PART = "greeting.dart";
export const OTHER = "package:app/other.dart";

/** A program whose main library has a part, and so differs between formats 138 and 141. It prints "hello". */
export const compileWithPart = () =>
  compile({
    "main.dart": `import 'other.dart';\npart '${PART}';\nvoid main() { print(same(greeting())); }`,
    [PART]: "part of 'main.dart';\nString greeting() => 'hello';",
    "other.dart": "Object same(Object value) => value;",
  });

export const runOnVm = async (bytes: Uint8Array) =>
  (await execa(sdk.dart, ["app.dill"], { cwd: tempDir({ "app.dill": bytes }) })).stdout;
