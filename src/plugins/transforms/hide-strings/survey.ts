/** Lists the strings of a library, with who wrote each and whether it can be hidden where it stands. */
import type {
  Context,
  Inspector,
  Library,
  Location,
  Member,
  Node,
  Reference,
} from "../../../kernel/index.ts";
import { constantKey, needsLiterals } from "../../../kernel/internal.ts";
import { PARAMETER } from "../track-creation/marker.ts";
import { isCompared, isOnlyRead, isRecorded } from "./arguments.ts";
import { type Held, stringsIn } from "./constants.ts";
import { isSender } from "./isolates.ts";
import { constantOf, isConstField, type Literal, onLiterals, type Place, placeOf } from "./places.ts";

const MAY_BE_SENT = "in a collection that may be sent to another isolate";

/** Whose code it is: of a library that `library` selects, of another in the project, or of any other. */
export type Author = "selected" | "project" | "dependency";

export interface Occurrence {
  readonly text: string;
  readonly author: Author;
  /**
   * - `free`: an expression can take its place.
   * - `fixed`: it has to stay constant.
   * - `generated`: it has to stay constant, and no person wrote it there.
   * - `public`, `private`: it is in the value of such a const variable, which is not in the output itself.
   */
  readonly use: "free" | "fixed" | "generated" | "public" | "private";
  /** Why it has to stay constant, here or wherever the const variable is used. */
  readonly reason?: string | undefined;
  /** Given with a reason, unless the code is a dependency's. */
  readonly location?: Location | undefined;
}

export interface Survey {
  readonly occurrences: readonly Occurrence[];
  /** These count too, if any library of the program uses isolates. */
  readonly withIsolates: readonly Occurrence[];
  readonly usesIsolates: boolean;
}

export function survey(library: Library, authorOf: (member: Member) => Author): Survey {
  const found = new Map<string, Occurrence>();
  const noted = new Set<string>();
  const passedOn = new Map<string, Occurrence>();
  let author: Author;
  let usesIsolates = false;
  const noteUse = ({ target }: { target: Reference }): void => {
    usesIsolates ||= isSender(target, library);
  };
  const note = (node: Literal, at: Context): void => {
    const constant = constantOf(node);
    const tearOff = constant.kind === "InstantiationConstant" ? constant.tearOff : constant;
    if ("target" in tearOff) noteUse(tearOff);
    const strings = stringsIn(constant);
    if (strings.length === 0) return;
    const place = placeOf(node, at);
    const standing = {
      place,
      isCompared: isCompared(node, at),
      isRecorded: isRecorded(at),
      isOnlyRead: constant.kind === "StringConstant" || isOnlyRead(node, at),
    };
    if (strings.length > 1) {
      // A table may have thousands of strings, and be read in hundreds of places.
      const way = JSON.stringify([
        constantKey(constant),
        author,
        standing,
        useOf({ text: "" }, place, undefined, at),
      ]);
      if (noted.has(way)) return;
      noted.add(way);
    }
    for (const held of strings) {
      const reason = whyConstant(held, standing, node);
      const use = useOf(held, place, reason, at);
      const key = `${author} ${use} ${reason} ${held.text}`;
      const isPassedOn = held.collection === "inner" || (held.collection && !standing.isOnlyRead);
      if (use === "free" && isPassedOn && !passedOn.has(key)) {
        const location = author === "dependency" ? undefined : ownLocation(node, at);
        passedOn.set(key, { text: held.text, author, use: "fixed", reason: MAY_BE_SENT, location });
      }
      if (!use || found.has(key)) continue;
      const isReported = reason && use !== "generated";
      const location = isReported && author !== "dependency" ? ownLocation(node, at) : undefined;
      found.set(key, { text: held.text, author, use, ...(isReported && { reason, location }) });
    }
  };
  const visitor: Inspector = {
    ...onLiterals((node, _, at) => note(node, at)),
    StaticInvocation: noteUse,
    InstanceInvocation: noteUse,
    // The compiler follows a variable to its value when it records a use.
    VariableGet({ variable: { initializer } }, _, at) {
      const isLiteral = initializer?.kind === "StringLiteral" || initializer?.kind === "ConstantExpression";
      if (isLiteral && isRecorded(at)) note(initializer, at);
    },
    // The compiler copies a const variable's value to each use, but another transform may read the variable itself.
    StaticGet({ target }) {
      const field = library.slot.isEdited ? (target.declaration as Member | undefined) : undefined;
      if (!isConstField(field) || !field.initializer || !("constant" in field.initializer)) return;
      for (const { text } of stringsIn(field.initializer.constant))
        found.set(`${author} generated undefined ${text}`, { text, author, use: "generated" });
    },
  };
  for (const member of library.members) {
    author = authorOf(member);
    member.visit(visitor);
  }
  return {
    occurrences: markAdded([...found.values()], library),
    withIsolates: [...passedOn.values()],
    usesIsolates,
  };
}

function whyConstant(
  { holder, collection }: Held,
  { place, isCompared, isRecorded }: { place: Place; isCompared: boolean; isRecorded: boolean },
  node: Literal,
): string | undefined {
  if (place === "compiler") return "read by the compiler or by native code";
  if (holder) return `in a const ${holder}`;
  if (place === "identical") return "compared with identical()";
  if (isRecorded) return "an argument that @RecordUse records";
  // Another isolate gets a const collection itself, but only a copy of one that is made at run time.
  if (collection === "key" || (collection && isCompared))
    return "in a collection that is compared or is a key";
  const isCollection = constantOf(node).kind !== "StringConstant";
  return place === "default" && isCollection
    ? "in a collection or record that is a parameter's default"
    : undefined;
}

function useOf(
  { isGenerated }: Held,
  place: Place,
  reason: string | undefined,
  { parent, ancestors, member }: Context,
): Occurrence["use"] | undefined {
  if (place === "unshipped") {
    if (isGenerated || !isConstField(parent) || isEnumValues(parent)) return undefined;
    return parent.name.startsWith("_") ? "private" : "public";
  }
  if (isGenerated || ancestors.some((node) => isCreationLocation(node) || needsLiterals(node, member)))
    return "generated";
  return reason ? "fixed" : "free";
}

const isEnumValues = ({ name, enclosingClass }: Node<"Field">): boolean =>
  name === "values" && enclosingClass?.isEnum === true;

const isCreationLocation = (node: Node): boolean =>
  node.kind === "NamedExpression" && node.name === PARAMETER;

/** A constant that the compiler copied from another file points into that file. */
const ownLocation = (node: Literal, { location, member }: Context): Location | undefined =>
  node.kind === "FileUriConstantExpression" ? member?.location : location;

/** A string that the compiled library did not have comes from another transform. */
function markAdded(occurrences: Occurrence[], { slot, reference }: Library): Occurrence[] {
  const needsCheck = ({ use, author }: Occurrence): boolean => use === "fixed" && author !== "dependency";
  if (!slot.isEdited || !occurrences.some(needsCheck)) return occurrences;
  const compiled = new Set<string>();
  const note = ({ value }: { value: string }): unknown => compiled.add(value);
  const stored = slot.decodeStored() as Node | undefined;
  if (stored) reference.program.builder.visit(stored, { StringLiteral: note, StringConstant: note });
  return occurrences.map((it) =>
    needsCheck(it) && !compiled.has(it.text) ? { text: it.text, author: it.author, use: "generated" } : it,
  );
}
