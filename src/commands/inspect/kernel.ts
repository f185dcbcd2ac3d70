import prettyBytes from "pretty-bytes";
import { type ComponentHeader, splitComponents } from "../../kernel/binary/container.ts";
import { lookInto } from "../../kernel/binary/look-into.ts";
import { layoutChanged } from "../../kernel/binary/newer-format.ts";
import { roundTripMismatch } from "../../kernel/binary/self-check.ts";
import { type Program, print } from "../../kernel/index.ts";
import { formats, isNewerFormat, newestFormat } from "../../kernel/schema/formats.ts";
import { BuildError, UsageError } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";

export interface KernelInspection {
  /** A library's URI, the end of one, a glob, or the path of one declaration. */
  readonly print?: string | undefined;
  /** Decode every node, encode it again, and compare. */
  readonly verify?: boolean | undefined;
}

interface Description {
  readonly text: string;
  readonly json: Record<string, unknown>;
}

type Row = [label: string, value: string];

const table = (rows: Row[]): string => rows.map(([label, value]) => `${label.padEnd(12)}${value}\n`).join("");
const unique = <T>(values: T[]): T[] => [...new Set(values)];

/** Describes a kernel file. Of one whose format cannot be read, only the headers can be described. */
export function inspectKernel(bytes: Uint8Array, options: KernelInspection = {}): Description {
  try {
    return lookInto(bytes, (program) => describeContents(program, bytes, options));
  } catch (error) {
    const isUnsupported = error instanceof BuildError && error.code === "kernel-format-unsupported";
    if (!isUnsupported || options.verify || options.print !== undefined) throw error;
    const { rows, json } = describeHeaders(bytes, false);
    return { text: table(rows), json };
  }
}

function describeHeaders(bytes: Uint8Array, isReadable: boolean): { rows: Row[]; json: Description["json"] } {
  const headers = splitComponents(bytes);
  const versions = unique(headers.map(({ formatVersion }) => formatVersion));
  const hashes = unique(headers.map(({ sdkHash }) => sdkHash));
  const note = (version: number): string => {
    const known = formats.get(version);
    if (known) return `Dart ${known.dart}`;
    return isReadable ? `new to dart-build, read as ${newestFormat.version}` : "not supported";
  };
  const rows: Row[] = [
    ["kind", "kernel"],
    ["size", prettyBytes(bytes.length)],
    ["format", versions.map((version) => `${version} (${note(version)})`).join(", ")],
    ["SDK hash", hashes.join(", ")],
    ["components", String(headers.length)],
  ];
  const json = {
    kind: "kernel",
    bytes: bytes.length,
    formatVersion: versions[0],
    sdkHash: hashes[0],
    components: headers.length,
  };
  return { rows, json };
}

function describeContents(program: Program, bytes: Uint8Array, options: KernelInspection): Description {
  const newer = program.components.find(({ formatVersion }) => isNewerFormat(formatVersion));
  if (options.verify || newer) checkRoundTrip(program, bytes, newer);
  const { rows, json } = describeHeaders(bytes, true);
  const verified = options.verify ? { verified: true } : {};
  if (options.print !== undefined) {
    const text = printed(program, options.print);
    return { text, json: { ...json, ...verified, text } };
  }
  const contents = summarize(program);
  rows.push(
    ["main", contents.main ?? "none"],
    ["state", contents.state],
    ["libraries", String(contents.libraries.length)],
    ...[...countByPackage(contents.libraries)].map(
      ([name, count]): Row => ["", `${String(count).padStart(5)}  ${name}`],
    ),
  );
  if (options.verify) rows.push(["verified", "every node decodes, and encodes to the same bytes"]);
  return { text: table(rows), json: { ...json, ...contents, ...verified } };
}

function summarize(program: Program): {
  main: string | null;
  state: string;
  libraries: string[];
  metadata: string[];
} {
  const { components } = program;
  const metadata = unique(components.flatMap((component) => component.metadata));
  const isOptimized = metadata.includes("vm.table-selector.metadata");
  return {
    main: components.findLast(({ main }) => main)?.main?.toString() ?? null,
    state: isOptimized ? "optimized" : program.findLibrary("dart:core") ? "linked" : "unlinked",
    libraries: program.allLibraries().map(({ uri }) => uri),
    metadata,
  };
}

function countByPackage(uris: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const uri of uris) {
    const name = /^(package:[^/]+|dart:)/.exec(uri)?.[0] ?? uri;
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return counts;
}

function printed(program: Program, wanted: string): string {
  const [name = "", declaration] = wanted.split(/#(.*)/s);
  const all = program.allLibraries();
  const matched = program.allLibraries(name);
  const libraries = matched.length > 0 ? matched : all.filter(({ uri }) => uri.endsWith(`/${name}`));
  const nodes =
    declaration === undefined ? libraries : libraries.flatMap((library) => library.find(declaration) ?? []);
  if (nodes.length > 0) return nodes.map((node) => `${print(node).trimEnd()}\n`).join("\n");
  const known = libraries[0]?.members.map(({ reference }) => reference.qualifiedName);
  throw new UsageError({
    code: "kernel-not-found",
    message: `This kernel file has no ${wanted}.`,
    hint: known
      ? suggest(declaration ?? "", known)
      : suggest(
          name,
          all.map(({ uri }) => uri),
        ),
  });
}

/** @param newer A component of a newer format, if there is one. Then other bytes are no sign of damage. */
function checkRoundTrip(program: Program, bytes: Uint8Array, newer: ComponentHeader | undefined): void {
  for (const { sources } of program.components) for (const source of sources) source.location(0);
  const mismatch = roundTripMismatch(program, bytes);
  if (mismatch === undefined) return;
  if (newer) throw layoutChanged(newer, mismatch);
  throw new BuildError({
    code: "kernel-round-trip",
    message: `The file decodes, but is not what dart-build would write. ${mismatch}`,
    hint: "It is damaged, or was not written by the Dart SDK or dart-build. Compile it again.",
  });
}
