/** The scrambling, and the Dart code that undoes it. */
import type {
  Builder,
  DartType,
  Expression,
  Library,
  Procedure,
  Program,
  Statement,
  Variable,
} from "../../../kernel/index.ts";

const RUNTIME = "dart-build:hide-strings";

/** A generator of numbers below 65537, whose products fit any platform's integers. */
const [FACTOR, STEP, MODULUS] = [75, 74, 65537];

/**
 * A seed, then each code unit with its low byte changed, so that a Latin-1 string stays one. The seed comes from
 * the text: builds are reproducible, and equal texts share one constant.
 */
export function scramble(text: string): string {
  let seed = 0;
  for (let index = 0; index < text.length; index++) seed = (seed * 31 + text.charCodeAt(index)) % 251;
  let state = seed;
  let scrambled = String.fromCharCode(seed);
  for (let index = 0; index < text.length; index++) {
    state = (state * FACTOR + STEP) % MODULUS;
    // With its top bit set, the mask never leaves a character as it was.
    scrambled += String.fromCharCode(text.charCodeAt(index) ^ ((state & 0x7f) | 0x80));
  }
  return scrambled;
}

/** Equal literals are one object in Dart, so each value is made once and kept, by a key that it has everywhere. */
export class Runtime {
  readonly #reveal: Procedure;
  readonly #once: Procedure;

  constructor(program: Program) {
    const library = program.libraries().findLast(({ uri }) => uri === RUNTIME) ?? addRuntime(program);
    [this.#reveal, this.#once] = library.procedures as [Procedure, Procedure];
  }

  string(text: string, b: Builder): Expression {
    return b.call(this.#reveal, [scramble(text)]);
  }

  /** The value that `make` had when it first ran under `key`. */
  once(key: string, type: DartType, make: Expression, b: Builder): Expression {
    return b.as(b.call(this.#once, [key, b.closure({ returns: b.types.object, body: () => make })]), type);
  }
}

function addRuntime(program: Program): Library {
  const library = program.addLibrary(RUNTIME);
  const b = program.builder;
  const { int, string, object } = b.types;

  /** Declares a map, and gives the body of a function that fills it in as it is asked. */
  const remembering = (
    name: string,
    type: DartType,
    key: Variable,
    make: (result: Variable) => Statement,
  ): Statement => {
    const table = library.addField({
      name,
      type: b.types.map(string, type),
      isFinal: true,
      initializer: b.map(string, type, []),
    });
    const known = b.variable("known", b.types.nullable(type), b.invoke(b.get(table), "[]", [key]));
    return b.block([
      b.declare(known),
      b.if(b.equals(known, null), [make(known), b.invoke(b.get(table), "[]=", [key, b.notNull(known)])]),
      b.return(b.notNull(known)),
    ]);
  };
  const compute = (
    left: Variable | Expression,
    operator: string,
    right: Variable | Expression | number,
  ): Expression => b.as(b.invoke(left, operator, [right]), int);

  library.addProcedure({
    name: "reveal",
    parameters: { scrambled: string },
    returns: string,
    body: ({ scrambled }) =>
      remembering("strings", string, scrambled, (result) => {
        const units = b.variable("units", b.types.list(int), b.list(int, []));
        const state = b.variable("state", int, b.invoke(scrambled, "codeUnitAt", [0]));
        const index = b.variable("index", int, 1);
        const mask = compute(compute(state, "&", 0x7f), "|", 0x80);
        return b.block([
          ...[units, state, index].map((variable) => b.declare(variable)),
          b.while(b.invoke(index, "<", [b.property(scrambled, "length")]), [
            b.set(state, compute(compute(compute(state, "*", FACTOR), "+", STEP), "%", MODULUS)),
            b.invoke(units, "add", [compute(b.invoke(scrambled, "codeUnitAt", [index]), "^", mask)]),
            b.set(index, compute(index, "+", 1)),
          ]),
          b.set(result, b.call("dart:core#String.fromCharCodes", [units])),
        ]);
      }),
  });
  library.addProcedure({
    name: "once",
    parameters: { key: string, make: b.types.function([], object) },
    returns: object,
    body: ({ key, make }) =>
      remembering("values", object, key, (result) => b.block(b.set(result, b.callValue(make)))),
  });
  return library;
}
