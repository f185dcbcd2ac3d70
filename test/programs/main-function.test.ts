import { join } from "node:path";
import { expect, test } from "vitest";
import { mayHaveMain } from "../../src/dart/project/main-function.ts";
import { tempDir } from "../support/files.ts";

const isProgram = (source: string) => {
  const root = tempDir({
    "bin/a.dart": source,
    "bin/piece.dart": "part of 'a.dart';\nvoid main() {}",
    "lib/cli.dart": "void main() {}\nvoid other() {}",
    "lib/util.dart": "export 'util.dart';\nvoid other() {}",
  });
  return mayHaveMain(join(root, "bin/a.dart"), {
    name: "app",
    file: join(root, "pubspec.yaml"),
    document: {},
  });
};

test.each([
  "main() {}",
  "Future<void> main (List<String> args) async {}",
  "#!/usr/bin/env dart\n// It's here.\nvoid main() {}",
  `final a = '\\'{', b = r'\\', c = "\${{1: "}"}}", d = '', e = 'http://a/*';\nvoid main() {}`,
  "/* /* { */ ' */ void main() {}",
  "void a() { if (b) {\n}\nvoid main() {}",
  "void a() }\n{ void main() {}",
  "const a = 'it's';\nvoid main() {}\nconst b = 'it's';",
  "/* void main() {}",
  "void main<T>() {}",
  "export '../lib/util.dart' if (dart.library.io) '../lib/cli.dart';",
  "part 'piece.dart';",
  'export "package:app/cli.dart";',
  "export '../lib/cli.dart' show other, main;",
  "export 'package:other/other.dart';",
])("%j is a program", (source) => expect(isProgram(source)).toBe(true));

test.each([
  "const template = '''\nvoid main() {}\n''';",
  "const a = 'main()', b = \"export 'x.dart';\";",
  "class Cli {\n  static void main() {}\n}",
  "/* /* */\nvoid main() {}\n*/\n// main()",
  "void run() => app.main();\nvoid domain() {}",
  "part of 'app.dart';\nvoid main() {}",
  "part 'a.g.dart';",
  "export 'dart:math';\nexport 'package:app/util.dart';",
  "export 'package:app/cli.dart' hide main;",
  "export 'package:other/other.dart' show Other;",
])("%j is a helper", (source) => expect(isProgram(source)).toBe(false));
