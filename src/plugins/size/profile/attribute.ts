import { APPLICATIONS, isApplication, mixinName } from "../mixins.ts";
import type { Tally } from "../tally.ts";
import type { ObjectGraph } from "./graph.ts";
import type { Origin } from "./literals.ts";
import { Names, placeLibrary } from "./names.ts";

const ROOT_OBJECT = 0;
const LONG_STRING = 1000;
const OBFUSCATED_LENGTH = 3;
/** About the bytes of the names that the VM looks up, which obfuscation leaves alone in every program. */
const KEPT_NAMES = 8000;

/** The objects that lie among the instructions. All others are data. */
const MACHINE_CODE = /^\(RO\) (Instructions|Image|Trampoline)/;

/** What to call the data that no one package owns, by its type in the VM. */
const SHARED_DATA: readonly (readonly [type: RegExp, name: string])[] = [
  [/String|Symbols/, "strings"],
  [/Type(?!dData)/, "types"],
  [/StackMaps/, "stack maps"],
  [/CodeSourceMap|PcDescriptors/, "source positions"],
  [/ObjectPool/, "object pool"],
  [/DispatchTable/, "dispatch table"],
  [/^(int|double)$/, "numbers"],
  [/Array|TypedData|^Map$|^Set$|^Record$|^Instance$/, "constants and tables"],
];

export interface Attribution {
  readonly names: Names;
  /** The name of the app's package. */
  readonly project: string;
  /** What a byte of data takes in the file: less than 1 if the data is compressed. */
  readonly dataRatio: number;
  /** For long strings, where they are written. */
  readonly origins: ReadonlyMap<string, Origin>;
}

/**
 * Gives each object of the snapshot to a part under `root`. Declarations and their code say whose they are.
 * So do long strings. Anything else goes to the smallest part that holds all of its users.
 */
export function attribute(graph: ObjectGraph, root: Tally, how: Attribution): void {
  const declared = new Declarations(graph, root, how).all();
  const owners = spreadOwners(graph, declared);
  // The profile has these tables down as strings.
  const stackMaps = graph.followAll(ROOT_OBJECT, "<instructions-table-rodata>");
  const data = new Map<Tally, number>();
  for (let object = 0; object < graph.size; object++) {
    const bytes = graph.bytesOf(object);
    if (bytes === 0) continue;
    const type = stackMaps.includes(object) ? "StackMaps" : graph.typeOf(object);
    const leaf = leafFor(owners[object] ?? root, type);
    if (MACHINE_CODE.test(type)) leaf.bytes += bytes;
    else data.set(leaf, (data.get(leaf) ?? 0) + bytes);
  }
  for (const [leaf, bytes] of data) leaf.bytes += Math.floor(bytes * how.dataRatio);
}

/** Only leaves have bytes of their own, so that every part is the sum of its children. */
function leafFor(owner: Tally, type: string): Tally {
  if (owner.kind === "member") return owner;
  if (owner.parent) return owner.child("data", "(other data)");
  const name = SHARED_DATA.find(([pattern]) => pattern.test(type))?.[1] ?? "other";
  return owner.child("group", "(shared)").child("data", name);
}

/**
 * Follows references out of the declarations. The VM's global tables refer to everything, but no declaration
 * refers to them, so they claim nothing. An owner only ever moves towards the root, which keeps this linear.
 */
function spreadOwners(graph: ObjectGraph, declared: readonly (Tally | undefined)[]): (Tally | undefined)[] {
  const owners = [...declared];
  const pending = declared.flatMap((owner, object) => (owner ? object : []));
  for (let object = pending.pop(); object !== undefined; object = pending.pop()) {
    const user = owners[object] as Tally;
    // A class lists all of its constants, whoever uses them: `_ImmutableList` would share every constant list.
    const registry = graph.typeOf(object) === "Class" ? graph.follow(object, "constants_") : undefined;
    graph.forEachReferent(object, (referent) => {
      if (declared[referent] || referent === registry) return;
      const owner = owners[referent]?.commonWith(user) ?? user;
      if (owner === owners[referent]) return;
      owners[referent] = owner;
      pending.push(referent);
    });
  }
  return owners;
}

/** Finds the part of each library, class, function, field and piece of code. */
class Declarations {
  readonly #parts: (Tally | undefined)[];

  constructor(
    private readonly graph: ObjectGraph,
    private readonly root: Tally,
    private readonly how: Attribution,
  ) {
    this.#parts = new Array(graph.size).fill(undefined);
  }

  all(): (Tally | undefined)[] {
    for (let object = 0; object < this.graph.size; object++) this.#partOf(object);
    return this.#parts;
  }

  #partOf(object: number | undefined): Tally | undefined {
    if (object === undefined) return undefined;
    this.#parts[object] ??= this.#find(object);
    return this.#parts[object];
  }

  #find(object: number): Tally | undefined {
    const { graph } = this;
    switch (graph.typeOf(object)) {
      case "Library": {
        const uri = this.how.names.library(graph.nameOf(object));
        return uri === APPLICATIONS ? this.root : this.#library(uri);
      }
      case "Class":
        return this.#class(object);
      case "PatchClass":
        return this.#patchClass(object);
      case "Function":
      case "Field":
        return this.#member(object);
      case "Code":
        return this.#code(object);
      default:
        return isLongString(graph, object) ? this.#literal(graph.nameOf(object)) : undefined;
    }
  }

  #literal(text: string): Tally | undefined {
    const origin = this.how.origins.get(text);
    if (!origin) return undefined;
    const { extension = origin.class, name } = new Names().member(origin.member);
    const library = this.#library(origin.library);
    return (extension ? library.child("class", extension) : library).child("member", name);
  }

  #library(uri: string): Tally {
    const place = placeLibrary(uri, this.how.project);
    const owner = this.root.child("package", place.package);
    return place.library === place.package ? owner : owner.child("library", place.library);
  }

  /** The VM keeps a library's top-level members in a class called `::`. Its own classes have no library. */
  #class(object: number): Tally {
    const library = this.#partOf(this.graph.follow(object, "library_"));
    const name = this.graph.nameOf(object);
    if (!library) return this.root;
    if (name === "::") return library;
    const own = this.how.names.identifier(name);
    if (!isApplication(own)) return library.child("class", own);
    // Only the application's name says which mixin it is, if tree shaking has removed the mixin's own class.
    return this.#partOf(this.#mixinOf(object)) ?? this.#orphan(own, library);
  }

  #orphan(application: string, library: Tally): Tally {
    const home = library === this.root ? this.root.child("group", "(shared)") : library;
    return home.child("class", mixinName(application));
  }

  /** The compiler makes a mixin the last interface of each class that applies it. */
  #mixinOf(application: number | undefined): number | undefined {
    const { graph } = this;
    const interfaces = graph.follow(application, "interfaces_");
    let mixin: number | undefined;
    if (interfaces !== undefined) {
      graph.forEachReferent(interfaces, (type) => {
        mixin = graph.follow(type, "<type_class>") ?? mixin;
      });
    }
    return mixin;
  }

  /** It owns members that are written in another file than their class: in `class A = B with M`, those of `M`. */
  #patchClass(object: number): Tally | undefined {
    const { graph } = this;
    const holder = graph.follow(object, "wrapped_class_") ?? graph.follow(object, "patched_class_");
    const mixin = this.#mixinOf(holder);
    const script = graph.follow(object, "script_");
    // The profile may lack the script. Then only the SDK's classes have another reason for this: their patch files.
    const isMixedIn =
      script === undefined
        ? !this.#partOf(graph.follow(holder, "library_"))?.name.startsWith("dart:")
        : script === graph.follow(mixin, "script_") && script !== graph.follow(holder, "script_");
    return this.#partOf((isMixedIn ? mixin : undefined) ?? holder);
  }

  #member(object: number): Tally {
    const { graph } = this;
    const { extension, name } = this.how.names.member(graph.nameOf(object));
    const enclosing = this.#partOf(graph.follow(graph.follow(object, "data_"), "parent_function_"));
    if (enclosing?.parent) {
      const isTearOff = graph.nameOf(object).startsWith("[tear-off]");
      return isTearOff ? enclosing : enclosing.parent.child("member", `${enclosing.name}.${name}`);
    }
    const owner = this.#partOf(graph.follow(object, "owner_")) ?? this.root;
    if (owner === this.root) return this.#stub(name);
    return (extension ? owner.child("class", extension) : owner).child("member", name);
  }

  #code(object: number): Tally {
    const { graph } = this;
    const owner = graph.follow(object, "owner_");
    const testedClass = graph.follow(owner, "<type_class>");
    const holder = this.#partOf(testedClass ?? owner);
    let part: Tally;
    if (holder?.kind === "member") part = holder;
    else if (holder?.kind === "class")
      part = holder.child("member", testedClass === undefined ? "(allocation)" : "(type test)");
    else
      part = this.#stub(
        /^\[Stub\] (?:_iso_stub_)?(Type Test|Allocate(?= )|\w+)/.exec(graph.nameOf(object))?.[1],
      );

    const instructions = graph.follow(object, "<instructions>");
    if (instructions !== undefined) this.#parts[instructions] ??= part;
    return part;
  }

  #stub(name = "other"): Tally {
    return this.root.child("group", "(VM stubs)").child("member", name);
  }
}

/** A string's name is its text. */
function isLongString(graph: ObjectGraph, object: number): boolean {
  return graph.nameOf(object).length >= LONG_STRING && graph.typeOf(object).endsWith("String");
}

export function longStrings(graph: ObjectGraph): Set<string> {
  const texts = new Set<string>();
  for (let object = 0; object < graph.size; object++)
    if (isLongString(graph, object)) texts.add(graph.nameOf(object));
  return texts;
}

/** The data that only stack traces need, and the bytes by which the names of declarations exceed obfuscated ones. */
export function removableBytes(graph: ObjectGraph): { positions: number; names: number } {
  const names = new Set<number | undefined>();
  let positions = 0;
  for (let object = 0; object < graph.size; object++) {
    const type = graph.typeOf(object);
    if (type.endsWith("CodeSourceMap")) positions += graph.bytesOf(object);
    else if (/^(Class|Function|Field)$/.test(type)) names.add(graph.follow(object, "name_"));
    else if (/^(Library|Script)$/.test(type)) names.add(graph.follow(object, "url_"));
  }
  let excess = 0;
  for (const name of names) {
    if (name !== undefined && graph.bytesOf(name) > 0)
      excess += Math.max(0, graph.nameOf(name).replace(/@\d+|^[gs]et:/g, "").length - OBFUSCATED_LENGTH);
  }
  return { positions, names: Math.max(0, excess - KEPT_NAMES) };
}

/** The bytes that the profile accounts for, before any compression. */
export function profiledBytes(graph: ObjectGraph): { instructions: number; data: number } {
  const sums = { instructions: 0, data: 0 };
  for (let object = 0; object < graph.size; object++)
    sums[MACHINE_CODE.test(graph.typeOf(object)) ? "instructions" : "data"] += graph.bytesOf(object);
  return sums;
}
