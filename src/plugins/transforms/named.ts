/**
 * Transformed code may call a function that it does not import, so the compiler does not send that code again when the
 * function changes. This notices such a change in a hot reload.
 */
import { type Declaration, type Program, print, type Variable } from "../../kernel/internal.ts";

interface Named {
  readonly signature: string;
  /** The library in the name, and those that have the declarations. */
  readonly libraries: readonly (string | undefined)[];
}

/** The declarations that the transforms of a running program have looked up by name. */
export class NamedDeclarations {
  #known = new Map<string, Named>();
  #accepted = this.#known;

  accept(): void {
    this.#accepted = this.#known;
  }

  reject(): void {
    this.#known = this.#accepted;
  }

  /** Call this after the transforms. Gives a name whose declaration is no longer what the running code was made for. */
  update(program: Program): string | undefined {
    if (!program.isIncremental) this.#known = new Map();
    const sent = new Set<string | undefined>(program.libraries().map(({ uri }) => uri));
    for (const [path, { signature, libraries }] of this.#known) {
      const isSent = libraries.some((uri) => sent.has(uri));
      if (isSent && withRelated(program.index.findAsCaller(path)).map(signatureOf).join() !== signature)
        return path;
    }
    for (const path of program.journal.paths) {
      if (this.#known.has(path) || !path.includes("#")) continue;
      const all = withRelated(program.index.findAsCaller(path));
      const libraries = [
        program.findLibrary(path.replace(/#.*/s, ""))?.uri,
        ...all.map((each) => each.reference.libraryUri),
      ];
      this.#known.set(path, { signature: all.map(signatureOf).join(), libraries });
    }
    return undefined;
  }
}

/** A transform that implements an interface makes objects of the classes that its abstract members return. */
function withRelated(node: Declaration | undefined): Declaration[] {
  if (node?.kind !== "Class") return node ? [node] : [];
  const returned = node.procedures.flatMap(({ isAbstract, function: { returnType: type } }) =>
    isAbstract && type.kind === "InterfaceType" && !type.class.libraryUri.startsWith("dart:")
      ? (type.class.declaration ?? [])
      : [],
  );
  return [node, ...returned];
}

/** All that a caller depends on. */
function signatureOf(node: Declaration): string {
  const parameter = ({ type, initializer }: Variable): string =>
    [print(type), initializer && print(initializer)].join(" ");
  const parts = (): string[] => {
    switch (node.kind) {
      case "Procedure":
      case "Constructor":
        return [
          ...node.function.parameters.map(parameter),
          ...node.function.named.map(({ name }) => `${name}`),
          print(node.function.returnType),
        ];
      case "Field":
        return [print(node.type), node.isConst && node.initializer ? print(node.initializer) : ""];
      case "Class":
        return [...node.instanceFields, ...node.constructors].map(signatureOf);
      default:
        return [];
    }
  };
  return [node.kind, node.reference.group, node.reference, ...parts()].join("\n");
}
