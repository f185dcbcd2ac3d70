import { join } from "node:path";
import { pubspec } from "../support/cli.ts";
import { tempDir } from "../support/files.ts";
import { printing } from "../support/programs.ts";

/** An app that calls C through a package with a build hook. */
export function appWithHook(section = "dependencies") {
  const dir = tempDir({
    "adder/pubspec.yaml": pubspec("adder"),
    "adder/hook/build.dart": "void main() {}",
    "adder/lib/adder.dart":
      "import 'dart:ffi';\n@Native<Int Function(Int, Int)>()\nexternal int add(int a, int b);\n",
    "adder/add.c": "int add(int a, int b) { return a + b; }\n",
    "app/pubspec.yaml": pubspec("app", `${section}:\n  adder:\n    path: ../adder\n`),
    "app/bin/app.dart": printing("add(40, 2)", "import 'package:adder/adder.dart';"),
  });
  return join(dir, "app");
}
