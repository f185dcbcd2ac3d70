import { tooDeep, unsupportedFeature } from "../errors.ts";
import type { Class, ClassMembers } from "../model/class.ts";
import type { FunctionNode } from "../model/function.ts";
import type { Reference } from "../model/reference.ts";
import type { Constant, Node, Statement, TypeParameter, Variable } from "../schema/nodes.ts";
import { INT_TAGS, SHORT_VARIABLE_GET, SHORT_VARIABLE_SET } from "../schema/packed-tags.ts";
import { ByteReader, MAX_UINT } from "./bytes.ts";
import { type Component, readTrailer, type Trailer } from "./component.ts";
import { corrupt } from "./corrupt.ts";
import type { MetadataEntry } from "./metadata.ts";
import { decodeWtf8 } from "./wtf8.ts";

/** Far above any program, and low enough that a damaged count cannot exhaust memory. */
const MAX_DECLARED = 2 ** 18;

/** The state of one pass over some bytes. The compiled reader calls it for all that is not a nested node. */
export class Decoder extends ByteReader {
  variables: Variable[] = [];
  typeParameters: TypeParameter[] = [];
  labels: Node<"LabeledStatement">[] = [];
  switchCases: Node<"SwitchCase">[] = [];
  dependencies: Node<"LibraryDependency">[] = [];
  /** A constant may use only earlier ones, which rules out cycles. */
  constantLimit = MAX_UINT;
  /** The position of the next node that has metadata. */
  nextMetadata: number;
  #owner: Reference | undefined;
  /** Where the library, class or procedure that is being read ends. */
  #itemEnd: number;
  /** The depth of the function whose body ends there. */
  #lazyDepth = -1;
  /** A copy of `dependencies` that all of the library's undecoded parts share. */
  #imports: Node<"LibraryDependency">[] | undefined;

  constructor(
    readonly component: Component,
    start: number,
    end: number,
    public depth = 0,
  ) {
    super(component.bytes, start, end);
    this.#itemEnd = end;
    this.nextMetadata = component.isReadOnly ? MAX_UINT : 0;
  }

  boolean(): boolean {
    return this.below(this.byte(), 2) === 1;
  }

  below(value: number, limit: number): number {
    if (value >= limit) throw this.#damaged(`an unknown flag or choice, ${value}`);
    return value;
  }

  /** @param otherwise What a file that has another value here uses, if it can be a valid one. */
  fixed(value: number, otherwise: string | undefined): void {
    const found = this.byte();
    if (found === value) return;
    throw otherwise
      ? unsupportedFeature(otherwise, this.#owner)
      : this.#damaged(`${found} in place of ${value}`);
  }

  offset(): number {
    return this.uint() - 1;
  }

  closureId(): number {
    return this.uint();
  }

  string(): string {
    return this.component.strings.get(this.uint());
  }

  text(): string {
    return decodeWtf8(this.blob());
  }

  fileUri(): string {
    return this.component.sources.get(this.uint()).fileUri;
  }

  reference(): Reference {
    return this.component.names.get(this.uint() - 1);
  }

  optionalReference(): Reference | null {
    const index = this.uint();
    return index === 0 ? null : this.component.names.get(index - 1);
  }

  self(): Reference {
    this.#owner = this.reference();
    return this.#owner;
  }

  nameLibrary(name: string): Reference | null {
    return name.startsWith("_") ? this.reference() : null;
  }

  constant(): Constant {
    const index = this.uint();
    if (index >= this.constantLimit) throw this.#damaged("a constant that uses a later one");
    return this.component.constants.get(index, this.depth);
  }

  variable(): Variable {
    this.uint(); // The position of the declaration, which only the VM goes by.
    return this.#pick(this.variables, this.uint());
  }

  label(): Node<"LabeledStatement"> {
    return this.#pick(this.labels, this.uint());
  }

  switchCase(): Node<"SwitchCase"> {
    return this.#pick(this.switchCases, this.uint());
  }

  typeParameter(): TypeParameter {
    return this.#pick(this.typeParameters, this.uint());
  }

  dependency(): Node<"LibraryDependency"> {
    return this.#pick(this.dependencies, this.uint());
  }

  /** An int constant is stored as a whole literal. */
  int(): bigint {
    return this.IntLiteral(this.byte()).value;
  }

  IntLiteral(tag: number): Node<"IntLiteral"> {
    const offset = this.offset();
    return { kind: "IntLiteral", offset, value: BigInt(this.#intValue(tag)) };
  }

  VariableGet(tag: number): Node<"VariableGet"> {
    const offset = this.offset();
    const variable = this.#packedVariable(tag, SHORT_VARIABLE_GET);
    const isPromoted = tag < SHORT_VARIABLE_GET && this.boolean();
    const promotedType = isPromoted ? this.component.codec.read.DartType(this) : null;
    return { kind: "VariableGet", offset, variable, promotedType };
  }

  VariableSet(tag: number): Node<"VariableSet"> {
    const offset = this.offset();
    const variable = this.#packedVariable(tag, SHORT_VARIABLE_SET);
    return { kind: "VariableSet", offset, variable, value: this.component.codec.read.Expression(this) };
  }

  /** Makes the still empty items of a list, and puts them in scope. */
  declare(stack: object[], kind: string): object[] {
    const count = this.count();
    if (stack.length + count > MAX_DECLARED) throw this.#damaged(`a list of ${count} ${kind} nodes`);
    const items = [];
    for (let index = 0; index < count; index++) items.push({ kind });
    for (const item of items) stack.push(item);
    return items;
  }

  trailer(kind: "Library" | "Class"): Trailer {
    return readTrailer(this.bytes, kind, this.at, this.#itemEnd);
  }

  enterItem(trailer: Trailer, list: "classes" | "procedures", index: number): void {
    const end = trailer[list][index + 1];
    if (end === undefined || trailer[list][index] !== this.at)
      throw this.#damaged("a declaration that its index lacks");
    this.#itemEnd = end;
    this.#lazyDepth = list === "procedures" ? this.depth + 2 : -1;
  }

  skipTrailer(trailer: Trailer): void {
    if (this.at !== trailer.contentEnd) throw this.#damaged("declarations that end before their index says");
    this.at = trailer.end;
    this.#lazyDepth = -1;
  }

  /** Skips the body of a procedure, which ends `bytesAfter` before it does, and leaves the means to decode it. */
  deferBody(owner: FunctionNode, bytesAfter: number): boolean {
    if (this.depth !== this.#lazyDepth) return false;
    this.#lazyDepth = -1;
    const { component, at } = this;
    const end = this.#itemEnd - bytesAfter;
    if (end <= at) throw this.#damaged("a procedure that is longer than its index says");
    const resume = this.#bookmark(end);
    const decode = (): Statement => {
      const decoder = resume();
      const body = component.codec.read.Statement(decoder);
      if (decoder.at !== end) throw decoder.#damaged("a procedure that is shorter than its index says");
      return body;
    };
    owner.deferBody({ component, start: at, end, decode });
    this.at = end;
    return true;
  }

  /** Skips the members of a class, and leaves the means to decode them. */
  deferMembers(
    owner: Class,
    trailer: Trailer,
    read: (decoder: Decoder, trailer: Trailer) => ClassMembers,
  ): void {
    const { bytes, at } = this;
    if (trailer.contentEnd < at) throw this.#damaged("a class that is longer than its index says");
    const resume = this.#bookmark(trailer.end);
    const decode = (): ClassMembers => {
      const decoder = resume();
      const members = read(decoder, trailer);
      decoder.skipTrailer(trailer);
      return members;
    };
    owner.deferMembers({ bytes: () => bytes.subarray(at, trailer.end), decode });
    this.at = trailer.contentEnd;
  }

  /** The metadata of the node that starts here. */
  metadata(): MetadataEntry[] | undefined {
    const table = this.component.metadata;
    let found: MetadataEntry[] | undefined;
    let index = table.seek(this.at);
    for (let entry = table.entries[index]; entry?.position === this.at; entry = table.entries[++index]) {
      entry.owner = this.#owner;
      found ??= [];
      found.push(entry);
    }
    this.nextMetadata = table.entries[index]?.position ?? MAX_UINT;
    return found;
  }

  badTag(tag: number, expected: string): Error {
    return this.#damaged(`tag ${tag}, which is no ${expected} that the front end writes`);
  }

  tooDeep(): Error {
    return tooDeep(this.#owner);
  }

  /** Gives decoders that go on from here, with what is in scope now. */
  #bookmark(end: number): () => Decoder {
    const { component, at, depth } = this;
    const [owner, variables, typeParameters] = [
      this.#owner,
      this.variables.slice(),
      this.typeParameters.slice(),
    ];
    this.#imports ??= this.dependencies.slice();
    const imports = this.#imports;
    return () => {
      const decoder = new Decoder(component, at, end, depth);
      decoder.variables = variables.slice();
      decoder.typeParameters = typeParameters.slice();
      decoder.dependencies = decoder.#imports = imports;
      decoder.#owner = owner;
      return decoder;
    };
  }

  #intValue(tag: number): number | string {
    if (tag === INT_TAGS.positive) return this.uint();
    if (tag === INT_TAGS.negative) return -this.uint();
    if (tag >> 3 === INT_TAGS.small >> 3) return (tag & 7) - INT_TAGS.smallBias;
    const digits = tag === INT_TAGS.big ? this.string() : "";
    if (!/^-?\d{1,20}$/.test(digits)) throw this.#damaged("an integer that is not one");
    return digits;
  }

  #packedVariable(tag: number, firstShortTag: number): Variable {
    if (tag < firstShortTag) return this.variable();
    this.uint();
    return this.#pick(this.variables, tag - firstShortTag);
  }

  #pick<T>(stack: T[], index: number): T {
    const found = stack[index];
    if (found === undefined) throw this.#damaged("a use of something that is not in scope");
    return found;
  }

  #damaged(found: string): Error {
    return corrupt(`before byte ${this.at}${this.#owner ? `, in ${this.#owner},` : ""} there is ${found}`);
  }
}
