import { readFileSync } from "node:fs";
import type { Kernel } from "../../core/artifacts.ts";
import type { Build } from "../../core/build.ts";
import { lookInto } from "../../kernel/binary/look-into.ts";
import type { Library, Program } from "../../kernel/index.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { suggest } from "../../system/diagnostics/suggest.ts";
import { placeLibrary } from "./profile/names.ts";
import { findParts } from "./ranking.ts";
import { packagePartName, type TargetSize, total } from "./report.ts";

/** One `import` or `export` directive. */
export interface Import {
  readonly from: string;
  readonly to: string;
  readonly kind: "import" | "export";
  /** Absent for the import of `dart:core` that every library has. */
  readonly line?: number;
}

/** Why a package or a library is in a program. */
export interface Why {
  readonly target: string;
  readonly subject: string;
  /** What tree shaking left of it. */
  readonly bytes: number;
  /** Where the chain starts: the entry point, or a library that the build or the VM brings in by itself. */
  readonly root: string;
  readonly rootKind: "entry" | "added" | "platform";
  /** A shortest one. Empty if the subject is itself the root. */
  readonly chain: readonly Import[];
  /** The app's other ways into it. It stays until these go too. */
  readonly otherImports: readonly Import[];
}

/** `kernel` must not have been through tree shaking, which drops the libraries that only export others. */
export function explain(query: string, kernel: Kernel, build: Build, size: TargetSize): Why {
  return lookInto(
    readFileSync(kernel.file.path),
    (program) => explainIn(program, query, build, size),
    () => readFileSync(kernel.platform.path),
  );
}

function explainIn(program: Program, query: string, build: Build, size: TargetSize): Why {
  const graph = new ImportGraph(program, build.project.name);
  const subject = subjectOf(query, graph, build);
  const isSubject = (uri: string): boolean => Object.values(graph.place(uri)).includes(subject);

  const own = program.libraries().map(({ uri }) => uri);
  const roots: [Why["rootKind"], readonly string[]][] = [
    ["entry", [build.sourceUri(build.project.entry)]],
    ["added", [...build.sources, ...own]],
    ["platform", [subject]],
  ];
  for (const [rootKind, starts] of roots) {
    const path = graph.shortestPath(starts, isSubject);
    if (!path) continue;
    const chain = path
      .slice(1)
      .map((to, index) => graph.importOf(path[index] as string, (uri) => uri === to) as Import);
    const others = own.filter((uri) => !isSubject(uri) && uri !== path.at(-2));
    const parts = findParts(
      size.parts,
      ({ kind, name }) => name === subject && /^(package|library)$/.test(kind),
    );
    return {
      target: size.target,
      subject,
      bytes: total(parts.map(({ part }) => part)),
      root: graph.place(path[0] as string).library,
      rootKind,
      chain,
      otherImports: others.flatMap((uri) => graph.importOf(uri, isSubject) ?? []).filter(({ line }) => line),
    };
  }
  throw new Error(`No library is ${subject}.`);
}

/** The name that a report has for what was typed: a package's name, a URI, or a path in the project. */
function subjectOf(query: string, graph: ImportGraph, { packages, project }: Build): string {
  const path = query.replaceAll("\\", "/").replace(/^\.\//, "");
  const known = graph.names(query.startsWith("dart:"));
  const guesses = [
    path,
    packagePartName(path.replace(/\/$/, "")),
    path.replace(/^lib\//, `package:${project.name}/`),
  ];
  const subject = guesses.find((guess) => known.has(guess));
  if (subject) return subject;

  const isDependency = packages.get(query.replace(/^package:/, "")) !== undefined;
  const wanted = path.endsWith(".dart") ? path : packagePartName(path);
  const alike = [...known].filter((name) => name.endsWith(".dart") === wanted.endsWith(".dart"));
  const prefix = /^(package|dart):/.exec(wanted)?.[0] ?? "";
  throw new BuildError({
    code: "size-why-not-found",
    message: `Nothing in the program imports ${wanted}.`,
    hint: isDependency
      ? "It is a dependency, but none of its code is compiled."
      : suggest(
          wanted.slice(prefix.length),
          alike.filter((name) => name.startsWith(prefix)).map((name) => name.slice(prefix.length)),
        ),
  });
}

class ImportGraph {
  constructor(
    private readonly program: Program,
    private readonly project: string,
  ) {}

  place(uri: string): { package: string; library: string } {
    return placeLibrary(uri, this.project);
  }

  /** Those of every package and library. */
  names(ofPlatform: boolean): Set<string> {
    const libraries = ofPlatform ? this.program.allLibraries("dart:*") : this.program.libraries();
    return new Set(libraries.flatMap(({ uri }) => Object.values(this.place(uri))));
  }

  /** Through the app's libraries if it can be, since those are the imports that a user can remove. */
  shortestPath(starts: readonly string[], isGoal: (uri: string) => boolean): string[] | undefined {
    const cameFrom = new Map<string, string | undefined>(starts.map((uri) => [uri, undefined]));
    for (const throughPlatform of [false, true]) {
      for (const uri of cameFrom.keys()) {
        if (isGoal(uri)) {
          const path = [uri];
          for (let from = cameFrom.get(uri); from !== undefined; from = cameFrom.get(from)) path.push(from);
          return path.reverse();
        }
        if (uri.startsWith("dart:") && !throughPlatform) continue;
        for (const next of [...this.#directives(uri).map(({ target }) => target.name), "dart:core"])
          if (!cameFrom.has(next)) cameFrom.set(next, uri);
      }
    }
    return undefined;
  }

  /** The first directive of a library that leads to a goal. */
  importOf(uri: string, isGoal: (uri: string) => boolean): Import | undefined {
    const from = this.place(uri).library;
    const directive = this.#directives(uri).find(({ target }) => isGoal(target.name));
    if (!directive) return isGoal("dart:core") ? { from, to: "dart:core", kind: "import" } : undefined;
    const { fileUri } = this.program.library(uri);
    return {
      from,
      to: this.place(directive.target.name).library,
      kind: directive.isExport ? "export" : "import",
      line: uri.startsWith("dart:") ? undefined : this.program.location(fileUri, directive.offset)?.line,
    };
  }

  #directives(uri: string): Library["dependencies"] {
    return this.program.findLibrary(uri)?.dependencies ?? [];
  }
}
