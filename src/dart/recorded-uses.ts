/** The compiler's list of the uses of `@RecordUse()` functions and classes that survive tree shaking. */
import { readFileSync } from "node:fs";
import type { DartSdk } from "./sdk/dart-sdk.ts";

/** The option with which `gen_kernel` writes the list. Up to Dart 3.12 it has an older name. */
export function recordedUsesOption({ genKernel }: DartSdk): string {
  const older = "recorded-usages-file";
  return genKernel.files.some((file) => readFileSync(file).includes(older)) ? older : "recorded-uses";
}

/** Arguments and fields are indexes into `constants`. */
interface Arguments {
  readonly positional?: readonly number[];
  readonly named?: Readonly<Record<string, number>>;
}

export interface Constant extends Arguments {
  readonly type: string;
  readonly value?: unknown;
  readonly definition_index?: number;
}

export interface Use extends Arguments {
  readonly type: string;
  readonly definition_index?: number;
  readonly constant_index?: number;
  readonly receiver?: number | null;
}

export interface Definition {
  readonly uri: string;
  readonly path: readonly { readonly name: string }[];
}

interface Recording {
  readonly definition_index: number;
  readonly uses: readonly Use[];
}

export interface RecordedUses {
  readonly constants?: readonly Constant[];
  readonly definitions?: readonly Definition[];
  readonly loading_units?: unknown;
  readonly uses?: { readonly instances?: readonly Recording[]; readonly static_calls?: readonly Recording[] };
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const EXACT_NUMBER = /\{"\$number":"([^"]+)"\}/g;

/** Undefined for the experimental format from before Dart 3.12. */
export function parseRecordedUses(text: string): RecordedUses | undefined {
  // JavaScript would round a 64-bit integer and write 1.0 as 1, so such numbers are kept as text.
  const exact = text.replace(STRING_OR_NUMBER, (token) =>
    token.startsWith('"') || String(Number(token)) === token ? token : `{"$number":"${token}"}`,
  );
  const parsed: RecordedUses = JSON.parse(exact);
  return "recordings" in parsed ? undefined : parsed;
}

export function stringifyRecordedUses(uses: RecordedUses): string {
  return JSON.stringify(uses).replace(EXACT_NUMBER, "$1");
}

/** The uses of one package's definitions, and only the constants that those need, as Dart's tools give them to its link hook. */
export function usesOfPackage(all: RecordedUses, name: string): RecordedUses {
  const isOwn = (index: number): boolean =>
    all.definitions?.[index]?.uri.startsWith(`package:${name}/`) === true;
  const definitions = new Table((index) => all.definitions?.[index] as Definition);
  const constants: Table<Constant> = new Table((index) => {
    const constant = all.constants?.[index] as Constant;
    if (constant.definition_index !== undefined && !isOwn(constant.definition_index))
      return { type: "unsupported", message: "An instance of another package's class is not recorded." };
    const holdsIndexes = ["list", "set", "map", "instance", "enum"].includes(constant.type);
    return { ...renumber(constant), ...(holdsIndexes && { value: renumberAll(constant.value) }) };
  });
  const renumberAll = <T>(data: T): T =>
    data === undefined
      ? data
      : JSON.parse(JSON.stringify(data), (_, item) =>
          typeof item === "number" ? constants.add(item) : item,
        );
  const renumber = <T extends Use | Constant>(item: T): T => ({
    ...item,
    ...(item.definition_index !== undefined && { definition_index: definitions.add(item.definition_index) }),
    ...("constant_index" in item && { constant_index: renumberAll(item.constant_index) }),
    ...("receiver" in item && { receiver: renumberAll(item.receiver) }),
    positional: renumberAll(item.positional),
    named: renumberAll(item.named),
  });
  const own = (recordings: readonly Recording[] = []): Recording[] =>
    recordings
      .filter(({ definition_index }) => isOwn(definition_index))
      .map(({ definition_index, uses }) => ({
        definition_index: definitions.add(definition_index),
        uses: uses.map(renumber),
      }));
  const uses = { instances: own(all.uses?.instances), static_calls: own(all.uses?.static_calls) };
  return {
    constants: constants.items,
    definitions: definitions.items,
    loading_units: all.loading_units,
    uses,
  };
}

/** A shorter copy of a table. An item comes after those that it refers to, as readers require. */
class Table<T> {
  readonly items: T[] = [];
  readonly #indexes = new Map<number, number>();

  constructor(private readonly copy: (index: number) => T) {}

  /** Takes an index of the original, and gives that of the copy. */
  add(index: number): number {
    const added = this.#indexes.get(index) ?? this.items.push(this.copy(index)) - 1;
    this.#indexes.set(index, added);
    return added;
  }
}
