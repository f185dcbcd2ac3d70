/** Checks that the texts of `forbid` do not ship. They are secrets, so no message or key holds one. */
import { readFileSync } from "node:fs";
import type { Kernel, Output } from "../../../core/artifacts.ts";
import type { Build } from "../../../core/build.ts";
import type { Program } from "../../../kernel/index.ts";
import { digestOf, type HashedFile } from "../../../system/digest.ts";
import { defineIn } from "./copies.ts";

type NamedFile = { readonly path: string; readonly file: Pick<HashedFile, "path"> };

/** @param code The machine code before any compression, which takes a text out of sight but not out of the output. */
export async function checkOutput(
  texts: readonly string[],
  { bundle }: Output,
  code: HashedFile | undefined,
  build: Build,
): Promise<void> {
  if (build.mode === "debug") {
    build.report({
      code: "string-forbid-unchecked",
      severity: "info",
      message: 'hide-strings does not check "forbid" in a debug build, which holds the text of its sources.',
    });
    return;
  }
  const files: NamedFile[] = bundle.entries.flatMap((entry) => ("file" in entry ? [entry] : []));
  if (code) files.push({ path: "the machine code, before it is compressed", file: code });
  await checkFiles(texts, files, build.precompiled || build.target.embedder === "browser", build);
}

async function checkFiles(
  texts: readonly string[],
  files: readonly NamedFile[],
  isCompiled: boolean,
  build: Build,
): Promise<void> {
  const paths = await build.step({
    name: "find forbidden strings",
    quiet: true,
    inputs: { "the output": files, "the forbidden texts": texts.map((text) => digestOf(text)) },
    run: () => findInFiles(texts, files),
  });
  for (const [index, path] of paths.entries()) if (path) refuse(texts, index, path, isCompiled, build);
}

/** For a pass that hands its kernel to another tool, which bundles the assets, makes the machine code and may obfuscate the names. */
export async function checkKernel(texts: readonly string[], kernel: Kernel, build: Build): Promise<void> {
  const assets = (await build.callersAssets?.()) ?? [];
  const files = assets.map(({ key, source }) => ({ path: `the asset ${key}`, file: build.file(source) }));
  await checkFiles(texts, files, true, build);
  const isWhole = kernel.state !== "unlinked";
  const findings = await build.step({
    name: "find forbidden strings",
    quiet: true,
    inputs: { "the kernel": kernel.file, "the forbidden texts": texts.map((text) => digestOf(text)) },
    run: () => findInKernel(texts, kernel),
  });
  for (const [index, finding] of findings.entries()) {
    if (finding === "text") refuse(texts, index, "the compiled program", isWhole, build);
    if (finding !== "name") continue;
    if (!build.options.obfuscate) {
      build.report({
        code: "string-forbidden",
        severity: "error",
        message: `${describeForbidden(texts, index, build)} is in a name, and this build does not obfuscate names.`,
        hint: "Put obfuscate: true in the config, or change the name.",
      });
      continue;
    }
    build.report({
      code: "string-forbid-unchecked",
      severity: "warning",
      message: `${describeForbidden(texts, index, build)} is in a name, and hide-strings cannot see whether Flutter's tool keeps that name.`,
      hint: "Obfuscation keeps some names, such as those of entry points. To be sure, change the name.",
    });
  }
}

/** The VM keeps a string in Latin-1 or, if it must, in UTF-16. Kernel files and assets are in UTF-8. */
function encodings(text: string): Buffer[] {
  const narrow = Buffer.from(text, "latin1");
  return [
    Buffer.from(text),
    Buffer.from(text, "utf16le"),
    ...(narrow.toString("latin1") === text ? [narrow] : []),
  ];
}

const ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** JavaScript and JSON spell quotes, control characters and often all that is not ASCII with a backslash. */
function unescaped(script: string): string {
  return script.replace(
    /\\(?:x([\da-f]{2})|u([\da-f]{4})|u\{([\da-f]{1,5})\}|(.))/gi,
    (_, x, u, point, other) =>
      other === undefined
        ? String.fromCodePoint(Number.parseInt(x ?? u ?? point, 16))
        : (ESCAPES[other] ?? other),
  );
}

/** For each text, the first file that has it. */
export function findInFiles(texts: readonly string[], files: readonly NamedFile[]): (string | null)[] {
  const paths = texts.map((): string | null => null);
  for (const { path, file } of files) {
    const bytes = readFileSync(file.path);
    const script = /\.(m?js|map|json)$/.test(path) ? unescaped(bytes.toString()) : "";
    for (const [index, text] of texts.entries())
      if (script.includes(text) || encodings(text).some((encoded) => bytes.includes(encoded)))
        paths[index] ??= path;
  }
  return paths;
}

async function findInKernel(
  texts: readonly string[],
  { file, platform, state }: Kernel,
): Promise<("text" | "name" | null)[]> {
  const bytes = readFileSync(file.path);
  const inFile = texts.map((text) => (bytes.includes(text) ? "text" : null));
  if (state === "unlinked" || !inFile.includes("text")) return inFile;

  // The source text in a whole kernel does not reach the compiled code. Its literals do, and its names may.
  const { readProgram, sharesNewerFormat } = await import("../../../kernel/internal.ts");
  const tryNewerFormat = sharesNewerFormat(bytes, () => readFileSync(platform.path));
  const program = readProgram(bytes, { tryNewerFormat });
  const table = program.contents.parts.flatMap(({ component }) => component.strings.all());
  const holds = (strings: readonly string[], text: string): boolean =>
    strings.some((each) => each.includes(text));
  const literals: string[] = [];
  const note = ({ value }: { value: string }): unknown => literals.push(value);
  if (texts.some((text) => holds(table, text)))
    for (const library of program.allLibraries())
      library.visit({ StringLiteral: note, StringConstant: note });
  const references = program.contents.parts.flatMap(({ component }) =>
    component.names.inLibraries(() => true),
  );
  const namesOf = (ofTypedefs: boolean): string[] =>
    references.flatMap(({ name, parent }) => ((parent?.name === "@typedefs") === ofTypedefs ? name : []));
  // Unless tree shaking has written the kernel anew, the table still holds the strings that were hidden.
  const others =
    state === "optimized" ? table.filter((each) => texts.some((text) => each.includes(text))) : [];
  const locals = others.length > 0 ? sourceOnlyNames(program, namesOf(true)) : undefined;
  const names = [...namesOf(false), ...others.filter((name) => !locals?.has(name))];
  return texts.map((text) => (holds(literals, text) ? "text" : holds(names, text) ? "name" : null));
}

/** The names that only local variables, typedefs and import prefixes have, of which machine code keeps none. */
function sourceOnlyNames(program: Program, typedefs: readonly string[]): Set<string> {
  const [locals, kept] = [new Set(typedefs), new Set<string>()];
  const keep = ({ name }: { name: string }): unknown => kept.add(name);
  for (const library of program.allLibraries())
    library.visit({
      Variable({ name, isLate }, _, { parent }) {
        // Error messages name parameters and late variables, and stack traces name local functions.
        const isKept = isLate || parent?.kind === "FunctionNode" || parent?.kind === "FunctionDeclaration";
        if (name) (isKept ? kept : locals).add(name);
      },
      // An error message names a deferred library by its prefix.
      LibraryDependency: ({ prefix, isDeferred }) => void (isDeferred ? kept : locals).add(prefix),
      DynamicGet: keep,
      DynamicSet: keep,
      DynamicInvocation: keep,
      NamedExpression: keep,
      NamedType: keep,
      SymbolConstant: keep,
      TypeParameter: keep,
    });
  return new Set([...locals].filter((name) => !kept.has(name)));
}

/** Starts a sentence about one of the texts, without quoting it. */
export function describeForbidden(
  texts: readonly string[],
  index: number,
  build: Pick<Build, "defines">,
): string {
  const define = defineIn(texts[index] as string, build);
  return `The forbidden text number ${index + 1}${define ? `, the value of the define ${define},` : ""}`;
}

function refuse(
  texts: readonly string[],
  index: number,
  place: string,
  isCompiled: boolean,
  build: Build,
): void {
  build.report({
    code: "string-forbidden",
    severity: "error",
    message: `${describeForbidden(texts, index, build)} is still in ${place}.`,
    hint: place.endsWith(".map")
      ? 'A source map that ships holds the text of the sources. Set the web plugin\'s "shipSourceMaps" to false.'
      : isCompiled
        ? 'If no warning says where it was left, it is a name, which --obfuscate hides, or is in an asset or outside "library".'
        : "This format holds the text of the sources. Build machine code.",
  });
}
