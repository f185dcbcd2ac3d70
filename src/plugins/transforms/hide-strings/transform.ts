/**
 * Equal constant strings are one object in Dart, and programs rely on that, as in `identical(name, _unset)`. So a text
 * is hidden in the whole program or nowhere. One that has to stay constant in one place is in the output anyway.
 * A collection follows its texts, so it too is either the constant everywhere, or one variable everywhere.
 */
import type { Build } from "../../../core/build.ts";
import type { Expression, Globs, Member, Program, Visitor } from "../../../kernel/index.ts";
import { Rebuilder } from "./constants.ts";
import { copyTest, shortCopyTest, textDefines } from "./copies.ts";
import { constantOf, onLiterals, placeOf } from "./places.ts";
import { reportLeft } from "./report.ts";
import { scrambleDefaults, switchByNumber } from "./rewrite.ts";
import { Runtime } from "./runtime.ts";
import { type Author, type Occurrence, survey } from "./survey.ts";

export function hideInProgram(program: Program, globs: Globs | undefined, build: Build): void {
  program.journal.keepsBehavior = true;
  const selected = new Set(program.libraries(globs).filter(({ path }) => globs ?? path));
  if (selected.size === 0) {
    program.unmatched({
      severity: "error",
      message: `${JSON.stringify(globs)} matches no library.`,
      hint: 'Give URIs such as "package:app/**", or paths such as "lib/**".',
    });
    return;
  }
  // A later hot reload could make any string a constant. The program holds the text of its sources anyway.
  // Flutter reloads a debug app that was compiled in one go, too.
  if (build.mode === "debug" && (build.options.hot || build.target.embedder === "flutter")) return;

  const authorOf = ({ origin: { library } }: Member): Author =>
    selected.has(library) ? "selected" : library.path ? "project" : "dependency";
  const libraries = program.libraries();
  const surveys = program.eachLibrary("**", (library) => survey(library, authorOf));
  const occurrences = [
    ...surveys.flatMap(({ occurrences }) => occurrences),
    ...(surveys.some(({ usesIsolates }) => usesIsolates)
      ? surveys.flatMap(({ withIsolates }) => withIsolates)
      : []),
  ];

  const exported = textsOf(occurrences, ({ author, use }) => author === "selected" && use === "public");
  const holdsShortDefine = shortCopyTest(program, build);
  for (const [index, { uri }] of libraries.entries())
    for (const { author, text } of surveys[index]?.occurrences ?? [])
      if (author !== "selected" && holdsShortDefine(text, uri)) exported.add(text);
  const isCopy = copyTest([...exported, ...textDefines(build).map(([, value]) => value)]);
  const isWanted = ({ author, text }: Pick<Occurrence, "author" | "text">): boolean =>
    author === "selected" || isCopy(text);
  const canHide = (it: Occurrence): boolean => it.use === "free" && isWanted(it);
  const plain = textsOf(occurrences, (it) => it.use !== "public" && it.use !== "private" && !canHide(it));
  // Of the plain texts, only these change what becomes of a library that does not itself keep them plain.
  const left = textsOf(occurrences, (it) => plain.has(it.text) && canHide(it));
  program.journal.summarize([[...exported].sort(), [...left].sort()]);

  const toEdit = new Set(
    libraries.filter((_, index) =>
      surveys[index]?.occurrences.some((it) => canHide(it) && !left.has(it.text)),
    ),
  );
  const runtime = new Runtime(program);
  const visitorFor = (author: Author): Visitor =>
    hiding(new Rebuilder((text) => !plain.has(text) && isWanted({ author, text })), runtime);
  const [inSelected, inOthers] = [visitorFor("selected"), visitorFor("dependency")];
  program.eachLibrary("**", (library) => {
    if (!toEdit.has(library)) return;
    for (const member of library.members)
      member.transform(authorOf(member) === "selected" ? inSelected : inOthers);
  });
  reportLeft(occurrences, isWanted, program, build);
}

const textsOf = (
  occurrences: readonly Occurrence[],
  test: (occurrence: Occurrence) => boolean,
): Set<string> => new Set(occurrences.filter(test).map(({ text }) => text));

function hiding(rebuilder: Rebuilder, runtime: Runtime): Visitor {
  // A constructor's initializers are visited after its function, and what is added to them must not be.
  const restoring = new Map<Member, Expression[]>();

  return {
    ...onLiterals((node, b, at) => {
      const constant = constantOf(node);
      if (!rebuilder.rebuilds(constant) || placeOf(node, at) !== "code") return undefined;
      if (at.parent?.kind === "Variable") at.parent.isConst = false;
      return rebuilder.build(constant, runtime, b);
    }),
    SwitchStatement(node, b) {
      const values = node.cases.flatMap(({ values }) => values.map(({ value }) => value));
      if (!values.some((value) => "constant" in value && rebuilder.rebuilds(value.constant))) return;
      switchByNumber(node, (constant) => rebuilder.build(constant, runtime, b), b);
      b.program.countChange();
    },
    FunctionNode(node, b, { parent }) {
      const restore = node.body ? scrambleDefaults(node, rebuilder.isHidden, runtime, b) : [];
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
