import { tryLookInto } from "../../kernel/binary/look-into.ts";
import {
  type ComponentHeader,
  type ComponentInfo,
  type Program,
  type Reference,
  type Source,
  splitComponents,
  supportedFormats,
} from "../../kernel/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { type Check, failed, passed, printable, unchecked } from "./check.ts";
import { hasMain, missingMain } from "./main.ts";
import type { Runtime } from "./runtime.ts";

const ANY_SDK = "0000000000";
const SAME_SDK =
  "It was compiled by another SDK, as happens after an upgrade or when a prebuilt file is reused. Build it again with the SDK that the runtime came with.";

/** The tests of the VM's kernel loader. Without the runtime's `platform`, uses of `dart:` libraries are taken on trust. */
export function checkKernel(bytes: Buffer, runtime: Runtime, platform?: () => Uint8Array): Check[] {
  try {
    const headers = splitComponents(bytes);
    const checks = [passed("components", String(headers.length)), ...checkHeaders(headers, runtime)];
    if (checks.some(({ status }) => status === "failed")) return checks;
    const contents = tryLookInto(
      bytes,
      (program) => checkContents(program, platform !== undefined),
      platform,
    );
    if (contents) return [...checks, ...contents];
    const why = `dart-build cannot read this file of kernel format ${headers[0]?.formatVersion}`;
    const main =
      hasMain(bytes) === false ? failed("main", missingMain("The kernel file")) : unchecked("main", why);
    return [...checks, unchecked("sources", why), unchecked("references", why), main];
  } catch (error) {
    if (!(error instanceof BuildError)) throw error;
    return [failed("components", { ...error.diagnostic, code: "load-damaged" })];
  }
}

function dartOf(formatVersion: number): string | undefined {
  return supportedFormats.find(({ version }) => version === formatVersion)?.dart;
}

function checkHeaders(headers: readonly ComponentHeader[], runtime: Runtime): Check[] {
  const first = headers[0] as ComponentHeader;
  // Whatever the runtime is, it accepts only one of two components that disagree.
  const expected = runtime.kernel ?? headers.find(({ sdkHash }) => sdkHash !== ANY_SDK) ?? first;
  const other = runtime.kernel ? `${runtime.name} needs` : "another component has";
  const which = (header: ComponentHeader): string =>
    headers.length === 1
      ? "The kernel file"
      : `Component ${headers.indexOf(header) + 1} of ${headers.length}`;
  const format = (version: number): string =>
    `${version}${dartOf(version) ? ` (Dart ${dartOf(version)})` : ""}`;
  const agreed = (name: string, detail: string): Check =>
    runtime.kernel ? passed(name, detail) : unchecked(name, `${detail}; the runtime's is not known`);

  const misformatted = headers.find(({ formatVersion }) => formatVersion !== expected.formatVersion);
  if (misformatted) {
    const message = `${which(misformatted)} has kernel format ${format(misformatted.formatVersion)}, and ${other} ${format(expected.formatVersion)}.`;
    return [failed("format", { code: "load-kernel-format", message, hint: SAME_SDK })];
  }
  const foreign = headers.find(
    ({ sdkHash }) => ![ANY_SDK, expected.sdkHash].includes(sdkHash) && expected.sdkHash !== ANY_SDK,
  );
  const message =
    foreign &&
    `${which(foreign)} has the SDK hash ${printable(foreign.sdkHash)}, and ${other} ${printable(expected.sdkHash)}.`;
  return [
    agreed("format", format(first.formatVersion)),
    message
      ? failed("sdk-hash", { code: "load-sdk-hash", message, hint: SAME_SDK })
      : agreed("sdk-hash", printable(first.sdkHash)),
  ];
}

function checkContents(program: Program, hasPlatform: boolean): Check[] {
  const { components } = program;
  if (components.some(({ metadata }) => metadata.includes("vm.table-selector.metadata"))) {
    return [
      failed("kind", {
        code: "load-kind",
        message: "The kernel has been tree-shaken for gen_snapshot, and a VM runs only one that has not.",
        hint: "Give it to gen_snapshot, or make a debug build to get a kernel that runs.",
      }),
    ];
  }
  const { main } = program;
  return [
    checkSources(components),
    checkReferences(program, components, hasPlatform),
    main ? passed("main", main.reference.toString()) : failed("main", missingMain("The kernel file")),
  ];
}

/** The VM aborts if two components disagree about a file. An entry without lines only mentions the file. */
function checkSources(components: readonly ComponentInfo[]): Check {
  const seen = new Map<string, { source: Source; index: number }>();
  for (const [index, { sources }] of components.entries()) {
    for (const source of sources) {
      const earlier = seen.get(source.fileUri);
      if (!earlier || earlier.source.lineStarts.length === 0) seen.set(source.fileUri, { source, index });
      else if (source.lineStarts.length > 0 && !isSameSource(source, earlier.source)) {
        return failed("sources", {
          code: "load-source-conflict",
          message: `Components ${earlier.index + 1} and ${index + 1} hold different texts of ${source.fileUri}.`,
          hint: "They were compiled before and after an edit, and then joined. Compile all the parts again.",
        });
      }
    }
  }
  return passed("sources", "one text for each URI");
}

function isSameSource(a: Source, b: Source): boolean {
  return Buffer.compare(a.bytes, b.bytes) === 0 && a.lineStarts.join() === b.lineStarts.join();
}

/**
 * The compiler has resolved what a component uses of itself, and the verifier what transforms added. So only
 * names that lead out of a component are looked up, and a program in one piece is not decoded at all.
 */
function checkReferences(
  program: Program,
  components: readonly ComponentInfo[],
  hasPlatform: boolean,
): Check {
  const unresolved = new Set<Reference>();
  for (const component of components) {
    const winning = component.libraries.filter((library) => program.findLibrary(library.uri) === library);
    if (winning.length === 0) continue;
    const own = new Set(winning.map(({ reference }) => reference));
    const isOutside = (library: Reference): boolean =>
      !own.has(library) && (hasPlatform || !library.name.startsWith("dart:"));
    for (const reference of component.references(isOutside)) {
      const { library } = reference;
      if (!library.declaration) unresolved.add(library);
      else if (!reference.declaration) unresolved.add(reference);
    }
  }
  if (unresolved.size === 0)
    return passed(
      "references",
      hasPlatform ? "all resolve" : "all resolve, apart from the VM's own libraries",
    );
  const names = [...unresolved].map(String);
  const more = names.length > 3 ? ` and ${names.length - 3} more` : "";
  return failed("references", {
    code: "load-reference",
    message: `The kernel uses ${names.slice(0, 3).join(", ")}${more}, which neither it nor the runtime has.`,
    hint: names.includes("dart:ui")
      ? "It is a Flutter app, which only Flutter's engine runs."
      : "It is a hot reload's delta, or its parts were compiled against different versions of each other. Compile the whole program again.",
  });
}
