import type { Build } from "../../../core/build.ts";
import type {
  Builder,
  Constant,
  Context,
  Expression,
  Globs,
  Inspector,
  Location,
  Member,
  Program,
  Visitor,
} from "../../../kernel/index.ts";
import { constantParts } from "../../../kernel/index.ts";
import { pin, Rebuilder, textsIn } from "./constants.ts";
import { constantOf, isConstField, type Literal, type Place, placeOf } from "./places.ts";
import { quote, TELLING_LENGTH } from "./quote.ts";
import { scrambleDefaults, switchByNumber } from "./rewrite.ts";
import { Runtime } from "./runtime.ts";

/** A text that had to stay. */
type Left = { readonly text: string; readonly why: string; readonly location: Location | undefined };

export function hideInProgram(program: Program, globs: Globs | undefined, build: Build): void {
  // In a hot reload, a recompiled class may hold copies from the mixin of a library that was not recompiled.
  const matching = program.isIncremental ? program.allLibraries(globs) : program.libraries(globs);
  const chosen = new Set(matching.filter(({ path }) => globs ?? path));
  if (chosen.size === 0) {
    const message = `${JSON.stringify(globs)} matches no library.`;
    program.unmatched({
      severity: "error",
      message,
      hint: 'Give URIs such as "package:app/**", or paths such as "lib/**".',
    });
    return;
  }
  const runtime = new Runtime(program);

  // The compiler copies a const variable's value to each use, also in the libraries that were not chosen.
  const declared = program.eachLibrary("**", (library) =>
    chosen.has(library) ? library.members.flatMap(declaredTexts) : [],
  );
  const isCopy = copyTest(new Set(declared.flat()));
  const wantedIn = ({ origin }: Member): ((text: string) => boolean) =>
    chosen.has(origin.library) ? () => true : isCopy;
  const isOurs = ({ library }: Member): boolean => library.uri === "dart-build:hide-strings";

  const pinned = new Set(
    program
      .eachMember("**", (member) =>
        isOurs(member) ? undefined : pinnedBy(member, new Rebuilder(wantedIn(member), new Set())),
      )
      .flat(),
  );
  const left = program.eachMember("**", (member) => {
    if (isOurs(member)) return undefined;
    const found: Left[] = [];
    member.transform(hiding(new Rebuilder(wantedIn(member), pinned), runtime, build.mode === "debug", found));
    return found.length > 0 ? found : undefined;
  });
  if (!program.isIncremental) report(left.flat(), program, build);
}

function declaredTexts(member: Member): readonly string[] {
  const value = isConstField(member) && !member.name.startsWith("_") ? member.initializer : null;
  return value && "constant" in value ? textsIn(value.constant) : [];
}

/** The compiler also folds a const variable into the strings that interpolate it. */
function copyTest(texts: ReadonlySet<string>): (text: string) => boolean {
  const byStart = new Map<string, string[]>();
  for (const text of texts) {
    const start = text.slice(0, TELLING_LENGTH);
    if (start.length === TELLING_LENGTH && !byStart.get(start)?.push(text)) byStart.set(start, [text]);
  }
  return (text) => {
    for (let at = 0; byStart.size > 0 && at + TELLING_LENGTH <= text.length; at++)
      if (byStart.get(text.slice(at, at + TELLING_LENGTH))?.some((known) => text.startsWith(known, at)))
        return true;
    return texts.has(text);
  };
}

function onLiterals<Result>(
  handler: (node: Literal, b: Builder, at: Context) => Result,
): Record<Literal["kind"], typeof handler> {
  return { StringLiteral: handler, ConstantExpression: handler, FileUriConstantExpression: handler };
}

/** The parts of a constant that stay as they are in its place. */
function leftAt(place: Place, constant: Constant, rebuilder: Rebuilder): Constant[] {
  if (place === "unshipped") return [];
  const isFixed = place === "compiler" || (place === "default" && constant.kind !== "StringConstant");
  return isFixed ? [constant] : rebuilder.leftOf(constant);
}

function pinnedBy(member: Member, rebuilder: Rebuilder): string[] | undefined {
  const keys = new Set<string>();
  const survey: Inspector = onLiterals((node, _, at) => {
    const constant = constantOf(node);
    if (constant.kind === "StringConstant" || textsIn(constant).length === 0) return;
    for (const part of leftAt(placeOf(node, at), constant, rebuilder)) pin(part, keys);
  });
  member.visit(survey);
  return keys.size > 0 ? [...keys] : undefined;
}

/** The class of the outermost const object around the text. */
function classAround(text: string, constant: Constant): string | undefined {
  if (constant.kind === "InstanceConstant") return constant.class.name;
  const holder = constantParts(constant).find((part) => textsIn(part).includes(text));
  return holder && classAround(text, holder);
}

function reason(place: Place, constant: Constant, text: string): string {
  if (place === "compiler") return "the compiler or native code reads it";
  const holder = classAround(text, constant);
  if (holder) return `it is in a const ${holder}`;
  if (place === "default") return "it is in a const collection or record that is a parameter's default";
  return "it is in a const collection that has to stay constant elsewhere";
}

/**
 * @param isDebug Leaves defaults and collections alone. A hot reload sees too little of the program to keep their
 * meaning, and a debug build holds its sources anyway.
 */
function hiding(rebuilder: Rebuilder, runtime: Runtime, isDebug: boolean, left: Left[]): Visitor {
  const { isWanted } = rebuilder;
  const changes = (constant: Constant): boolean =>
    rebuilder.rebuilds(constant) && (!isDebug || constant.kind === "StringConstant");
  const build = (constant: Constant, b: Builder): Expression =>
    changes(constant) ? rebuilder.build(constant, runtime, b) : b.constant(constant);
  // A constructor's initializers are visited after its function, and what is added to them must not be.
  const restoring = new Map<Member, Expression[]>();

  return {
    ...onLiterals((node, b, at) => {
      const constant = constantOf(node);
      if (!textsIn(constant).some(isWanted)) return undefined;
      const place = placeOf(node, at);
      for (const part of leftAt(place, constant, rebuilder))
        for (const text of textsIn(part).filter(isWanted))
          left.push({ text, why: reason(place, part, text), location: at.location });
      if (place !== "code" || !changes(constant)) return undefined;
      if (at.parent?.kind === "Variable") at.parent.isConst = false;
      return build(constant, b);
    }),
    SwitchStatement(node, b) {
      const values = node.cases.flatMap(({ values }) => values.map(({ value }) => value));
      if (!values.some((value) => "constant" in value && changes(value.constant))) return;
      switchByNumber(node, (constant) => build(constant, b), b);
      b.program.countChange();
    },
    FunctionNode(node, b, { parent }) {
      const restore = node.body && !isDebug ? scrambleDefaults(node, isWanted, runtime, b) : [];
      if (!node.body || restore.length === 0) return;
      b.program.countChange();
      if (parent?.kind !== "Constructor") node.body = b.block([...restore, node.body]);
      else restoring.set(parent, restore);
    },
    Constructor(node, b) {
      const restore = restoring.get(node) ?? [];
      const first = restore.map((value) =>
        b.node("LocalInitializer", { variable: b.variable("", b.types.dynamic, value) }),
      );
      node.initializers.unshift(...first);
    },
  };
}

function report(left: readonly Left[], program: Program, build: Build): void {
  const reported = new Set<string>();
  for (const { text, why, location } of left) {
    if (reported.size === reported.add(text).size) continue;
    build.report({
      code: "string-not-hidden",
      severity: "warning",
      message: `${quote(text, build)} is not hidden, because ${why}.`,
      hint: "To hide it, make the value at run time: without const, and not as a default.",
      location: location && program.onDisk(location),
    });
  }
}
