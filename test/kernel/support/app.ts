import type { TestSdk } from "../../support/sdks.ts";
import { compile, fixture } from "./compile.ts";

export const MAIN = "package:app/main.dart";
export const SHAPES = "package:app/shapes.dart";

export const compileApp = (sdk?: TestSdk) =>
  compile({ "main.dart": fixture("main.dart"), "shapes.dart": fixture("shapes.dart") }, sdk);
