import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { tooDeep } from "../errors.ts";
import type { Class } from "../model/class.ts";
import type { FunctionNode } from "../model/function.ts";
import type { Reference } from "../model/reference.ts";
import type { Constant, Node, TypeParameter, Variable } from "../schema/nodes.ts";
import {
  INT_TAGS,
  SHORT_VARIABLE_GET,
  SHORT_VARIABLE_SET,
  VARIABLE_GET,
  VARIABLE_SET,
} from "../schema/packed-tags.ts";
import { ByteWriter, MAX_UINT } from "./bytes.ts";
import type { Component } from "./component.ts";
import type { MetadataEntry, PlacedEntry } from "./metadata.ts";
import { encodeWtf8 } from "./wtf8.ts";

export interface EncoderOptions {
  /** The position of the first byte in the component. */
  readonly origin: number;
  readonly capacity: number;
  readonly depth?: number;
  /**
   * - `probe`: only to be compared with earlier bytes, so undecoded bodies are copied as they are;
   * - `reencoded`: undecoded bodies are decoded for this pass alone, and dropped at once to save memory;
   * - `edited`: closures get the ids, unique in their member, that the VM tells them apart by, and
   *   members get the flags that the format derives from their code.
   */
  readonly mode?: "probe" | "reencoded" | "edited" | undefined;
}

interface VariableSlot {
  readonly index: number;
  readonly position: number;
}

/** The state of one pass that writes nodes. The compiled writer calls it for all that is not a nested node. */
export class Encoder extends ByteWriter {
  variables: Variable[] = [];
  typeParameters: TypeParameter[] = [];
  labels: Node<"LabeledStatement">[] = [];
  switchCases: Node<"SwitchCase">[] = [];
  dependencies: Node<"LibraryDependency">[] = [];
  depth: number;
  readonly placedMetadata: PlacedEntry[] = [];
  /** Where the library's declarations end, and where its trailer starts. */
  contentEnd = 0;
  trailerStart = 0;
  readonly #mode: EncoderOptions["mode"];
  readonly #usedSources = new Set<number>();
  readonly #slots = new Map<Variable, VariableSlot>();
  readonly #closureIds = new Set<number>();
  #owner: Reference | undefined;

  constructor(
    readonly component: Component,
    options: EncoderOptions,
  ) {
    super(options.origin, options.capacity);
    this.depth = options.depth ?? 0;
    this.#mode = options.mode;
  }

  get isEditing(): boolean {
    return this.#mode === "edited";
  }

  boolean(value: boolean): void {
    this.byte(value ? 1 : 0);
  }

  offset(value: number): void {
    this.uint(value + 1);
  }

  /** Returns the id that it wrote. */
  closureId(id = 0): number {
    let unique = id;
    if (this.isEditing) {
      if (unique === 0 || this.#closureIds.has(unique)) unique = this.#closureIds.size + 1;
      while (this.#closureIds.has(unique)) unique++;
      this.#closureIds.add(unique);
    }
    this.uint(unique);
    return unique;
  }

  string(value: string): void {
    this.uint(this.component.strings.indexOf(value));
  }

  text(value: string): void {
    this.blob(encodeWtf8(value));
  }

  fileUri(value: string): void {
    const index = this.component.sources.indexOf(value);
    this.#usedSources.add(index);
    this.uint(index);
  }

  reference(value: Reference): void {
    this.uint(this.component.names.indexOf(value) + 1);
  }

  optionalReference(value: Reference | null): void {
    if (value === null) this.byte(0);
    else this.reference(value);
  }

  self(value: Reference): void {
    this.#owner = value;
    if (this.#closureIds.size > 0) this.#closureIds.clear();
    if (this.#slots.size > 256) this.#slots.clear();
    this.reference(value);
  }

  nameLibrary(value: Reference | null, name: string): void {
    if (name.startsWith("_")) this.optionalReference(value);
  }

  constant(value: Constant): void {
    this.uint(this.component.constants.indexOf(value, this.depth));
  }

  variable(value: Variable): void {
    const { position, index } = this.#slot(value);
    this.uint(position);
    this.uint(index);
  }

  label(value: Node<"LabeledStatement">): void {
    this.#place(this.labels, value, "The target of a break");
  }

  switchCase(value: Node<"SwitchCase">): void {
    this.#place(this.switchCases, value, "The target of a continue");
  }

  typeParameter(value: TypeParameter): void {
    this.#place(this.typeParameters, value, "The type parameter");
  }

  dependency(value: Node<"LibraryDependency">): void {
    this.#place(this.dependencies, value, "The deferred import");
  }

  int(value: bigint): void {
    this.IntLiteral({ kind: "IntLiteral", offset: -1, value });
  }

  IntLiteral({ offset, value }: Node<"IntLiteral">): void {
    const number = Number(value);
    const biased = number + INT_TAGS.smallBias;
    const isSmall = biased >= 0 && biased < 8;
    const isBig = Math.abs(number) > MAX_UINT;
    if (isSmall) this.byte(INT_TAGS.small + biased);
    else this.byte(isBig ? INT_TAGS.big : number < 0 ? INT_TAGS.negative : INT_TAGS.positive);
    this.offset(offset);
    if (isBig) this.string(value.toString());
    else if (!isSmall) this.uint(Math.abs(number));
  }

  VariableGet({ offset, variable, promotedType }: Node<"VariableGet">): void {
    if (this.#variableUse(variable, offset, VARIABLE_GET, promotedType ? 0 : SHORT_VARIABLE_GET)) return;
    this.boolean(promotedType !== null);
    if (promotedType) this.component.codec.write.DartType(this, promotedType);
  }

  VariableSet({ offset, variable, value }: Node<"VariableSet">): void {
    this.#variableUse(variable, offset, VARIABLE_SET, SHORT_VARIABLE_SET);
    this.component.codec.write.Expression(this, value);
  }

  declareVariable(variable: Variable, position: number): void {
    this.#slots.set(variable, { index: this.variables.push(variable) - 1, position });
  }

  trailer(
    kind: "Library" | "Class",
    { classes, procedures }: Record<"classes" | "procedures", number[]>,
  ): void {
    if (kind === "Library") {
      this.contentEnd = this.at;
      const used = [...this.#usedSources].filter((index) => index > 0).sort((a, b) => a - b);
      this.uint(used.length);
      for (const index of used) this.uint(index);
      this.trailerStart = this.at;
      this.word(this.contentEnd);
      this.boundaries(classes);
    }
    this.boundaries(procedures);
  }

  /** Returns whether the function has a body that is not decoded yet, and has now been written. */
  pendingBody({ pendingBody: body }: FunctionNode): boolean {
    if (this.isEditing || !body) return false;
    this.byte(1);
    if (this.#mode === "probe") this.raw(body.component.bytes.subarray(body.start, body.end));
    else this.component.codec.write.Statement(this, body.decode());
    return true;
  }

  /** Returns whether the members are not decoded yet, and have been copied with the class's trailer. */
  copyMembers({ pendingMembers }: Class): boolean {
    if (this.#mode !== "probe" || !pendingMembers) return false;
    this.raw(pendingMembers.bytes());
    return true;
  }

  metadata(entries: readonly MetadataEntry[]): void {
    for (const entry of entries) {
      if (this.component.metadata.holds(entry, this.#owner)) this.placedMetadata.push([this.at, entry]);
    }
  }

  badKind(node: Node, expected: string): Error {
    return this.#fault(`A ${node.kind} stands where a ${expected} must.`, "Build nodes with the builder, b.");
  }

  tooDeep(): Error {
    return tooDeep(this.#owner);
  }

  /** Returns whether the short form could be used. */
  #variableUse(variable: Variable, offset: number, tag: number, firstShortTag: number): boolean {
    const { position, index } = this.#slot(variable);
    const isShort = index < 8 && firstShortTag !== 0;
    this.byte(isShort ? firstShortTag + index : tag);
    this.offset(offset);
    this.uint(position);
    if (!isShort) this.uint(index);
    return isShort;
  }

  #slot(variable: Variable): VariableSlot {
    const slot = this.#slots.get(variable);
    if (slot && this.variables[slot.index] === variable) return slot;
    throw this.#outOfScope("The variable", variable);
  }

  #place<T extends Node>(stack: T[], value: T, what: string): void {
    const index = stack.lastIndexOf(value);
    if (index < 0) throw this.#outOfScope(what, value);
    this.uint(index);
  }

  #outOfScope(what: string, node: Node): Error {
    const name = "name" in node && node.name ? ` "${node.name}"` : "";
    return this.#fault(
      `${what}${name} is not in scope.`,
      "Declare it around the place that uses it, in the same member.",
    );
  }

  #fault(message: string, hint: string): Error {
    const owner = this.#owner?.declaration;
    return new BuildError({
      code: "kernel-invalid",
      message: `${this.#owner ?? "A constant"}: ${message}`,
      hint,
      location: owner && "location" in owner ? owner.location : undefined,
    });
  }
}
