import { readFileSync } from "node:fs";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { isSourceOf } from "../../core/source-location.ts";
import { pinnedVersion } from "../../dart/pub/graph.ts";
import type { Expression, Program } from "../../kernel/index.ts";
import type { Diagnostic } from "../../system/diagnostics/diagnostic.ts";

const READS_DEFINE = /^(String|int|bool)\.fromEnvironment$|^bool\.hasEnvironment$/;

/**
 * Reports the user's calls of `fromEnvironment` that lack `const`. They get a define only under `dart run`, which
 * hides the slip, and their default in every built program.
 */
export async function reportUnreadDefines({ file }: Kernel, build: Build): Promise<void> {
  const { options, packages } = build;
  // The VM answers for its own names at run time too.
  const names = Object.keys(options.defines)
    .filter((name) => !name.startsWith("dart.vm."))
    .sort();
  if (names.length === 0 || options.dryRun) return;
  const downloaded = packages.all.filter((each) => pinnedVersion(packages, each));
  const isOwn = (uri: string): boolean => isSourceOf(uri, downloaded, build) === false;
  await build.step({
    name: "check the reads of defines",
    quiet: true,
    cache: !options.hot,
    inputs: { "the kernel": file, names, "the downloaded packages": downloaded.map(({ name }) => name) },
    async run() {
      const kernel = readFileSync(file.path);
      const { embeddedSources } = await import("../../dart/compiler/source-table.ts");
      const sources = embeddedSources(kernel);
      const readers = sources.filter(
        ({ uri, bytes }) => /\.(from|has)Environment\b/.test(bytes.toString("latin1")) && isOwn(uri),
      );
      if (readers.length === 0) return;
      const { tryLookInto } = await import("../../kernel/binary/look-into.ts");
      const files = new Set(readers.map(({ uri }) => uri));
      const texts = sources.filter(({ uri }) => isOwn(uri)).map(({ bytes }) => bytes.toString());
      const passedOn = findPassedOn(names, texts);
      for (const found of tryLookInto(kernel, (program) => findCalls(program, files, names, passedOn)) ?? [])
        build.report(found);
    },
  });
}

/** A define whose name is in a string that no `fromEnvironment` gets directly, as in `env('API')`. */
function findPassedOn(names: readonly string[], texts: readonly string[]): string | undefined {
  const strings = new Set(
    texts.flatMap((text) =>
      [...text.matchAll(/(\.(?:from|has)Environment\(\s*r?|\.environment\[)?(['"])([\w.-]+)\2/g)].flatMap(
        ([, call, , content]) => (call ? [] : content),
      ),
    ),
  );
  return names.find((name) => strings.has(name));
}

/** The front end has turned each call with `const` into a constant, so every one that is left lacks it. */
function findCalls(
  program: Program,
  files: ReadonlySet<string>,
  names: readonly string[],
  passedOn: string | undefined,
): Diagnostic[] {
  const found: Diagnostic[] = [];
  const libraries = program.libraries().filter(({ fileUri }) => files.has(fileUri));
  // A part's text does not say which library it belongs to.
  const searched = libraries.length === files.size ? libraries : program.libraries();
  for (const member of searched.flatMap(({ members }) => members).filter((it) => files.has(it.fileUri))) {
    member.visit({
      StaticInvocation({ target, arguments: args }, _, { location }) {
        if (target.libraryUri !== "dart:core" || !READS_DEFINE.test(target.qualifiedName)) return;
        const name = textOf(args.positional[0]) ?? passedOn;
        if (name !== undefined && !names.includes(name)) return;
        found.push({
          code: "define-not-constant",
          severity: name === undefined ? "warning" : "error",
          message: `Without "const", this ${target.qualifiedName} gets ${name === undefined ? "no define" : `no value for ${name}`} in a built program.`,
          hint: `Write const ${target.qualifiedName}('${name ?? "NAME"}') at each place that reads a define.`,
          location,
        });
      },
    });
  }
  return found;
}

function textOf(node: Expression | undefined): string | undefined {
  if (node?.kind === "StringLiteral") return node.value;
  return node?.kind === "ConstantExpression" && node.constant.kind === "StringConstant"
    ? node.constant.value
    : undefined;
}
