/** The scrambling, and the Dart code that undoes it. */
import {
  type Builder,
  type Constant,
  constantKey,
  type Expression,
  type Field,
  type Library,
  type Procedure,
  type Program,
  type Statement,
  type Variable,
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

/** Equal constants are one object in Dart, so each value is made once, for the whole program. */
export class Runtime {
  readonly #program: Program;
  readonly #library: Library;
  readonly #fields: Map<string, Field>;

  constructor(program: Program) {
    this.#program = program;
    this.#library = program.libraries().findLast(({ uri }) => uri === RUNTIME) ?? addRuntime(program);
    this.#fields = new Map(this.#library.fields.map((field) => [field.name, field]));
  }

  string(text: string, b: Builder): Expression {
    return b.call(this.#library.procedures[0] as Procedure, [scramble(text)]);
  }

  /** The variable that stands for a collection or record, wherever that is read. */
  fieldFor(constant: Constant, make: (b: Builder) => Expression): Field {
    const { builder: b, journal } = this.#program;
    // The runtime is made anew in each build, so a library that needs a variable in it can never be skipped.
    journal.willEdit(this.#library);
    const name = `const${constantKey(constant).replaceAll("-", "$")}`;
    const field =
      this.#fields.get(name) ??
      this.#library.addField({ name, type: b.typeOf(constant), isFinal: true, initializer: make(b) });
    this.#fields.set(name, field);
    return field;
  }
}

function addRuntime(program: Program): Library {
  const library = program.addLibrary(RUNTIME);
  const b = program.builder;
  const { int, string } = b.types;

  const table = library.addField({
    name: "strings",
    type: b.types.map(string, string),
    isFinal: true,
    initializer: b.map(string, string, []),
  });
  /** The body of a function that fills in the table as it is asked. */
  const remembering = (key: Variable, make: (result: Variable) => Statement): Statement => {
    const known = b.variable("known", b.types.nullable(string), b.invoke(b.get(table), "[]", [key]));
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
      remembering(scrambled, (result) => {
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
  return library;
}
