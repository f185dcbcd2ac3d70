import { stableName } from "../mixins.ts";

/** A private name ends in its library's key. */
const PRIVATE_KEY = /@\d+/g;
/** What marks a function that the compiler derived from a member: it counts as that member. */
const DERIVED = /^(?:\[[a-z-]+\] |dyn:|init:|get:)+/;
/** The source offset of a closure, which any edit above it changes. */
const OFFSET = / @\d+(?=>$)|@<\d+>$/;

export interface MemberName {
  /** The extension or extension type that declares it, which the compiler has made a part of its name. */
  readonly extension?: string;
  readonly name: string;
}

/** Turns the VM's names into those of the source, the same with and without obfuscation. */
export class Names {
  readonly #originals = new Map<string, string>();

  /** gen_snapshot's map is one list: each name, then what it became. */
  constructor(obfuscationMap: readonly string[] = []) {
    for (let index = 0; index < obfuscationMap.length; index += 2) {
      const [original = "", short = ""] = obfuscationMap.slice(index, index + 2);
      this.#originals.set(short.replace(PRIVATE_KEY, ""), original.replace(PRIVATE_KEY, ""));
    }
  }

  library(uri: string): string {
    return this.#originals.get(uri) ?? uri;
  }

  identifier(name: string): string {
    const bare = name.replace(PRIVATE_KEY, "");
    return this.#originals.get(bare) ?? bare;
  }

  /** Of a function or a field. */
  member(vmName: string): MemberName {
    const { extension, name } = this.#spell(vmName);
    return { extension: extension && stableName(extension), name: stableName(name) };
  }

  #spell(vmName: string): MemberName {
    const name = vmName.replace(OFFSET, "").replace(DERIVED, "");
    if (name.startsWith("new ")) {
      const path = name.slice("new ".length).split(".").filter(Boolean);
      return { name: `new ${path.map((part) => this.identifier(part)).join(".")}` };
    }
    const isSetter = name.startsWith("set:");
    const original = this.identifier(isSetter ? name.slice("set:".length) : name);
    const [, extension, role, own = original] =
      /^([\w$#]+)\|(get#|set#|constructor#)?(.*)$/.exec(original) ?? [];
    if (role === "constructor#") return { extension, name: `new ${extension}${own && `.${own}`}` };
    return { extension, name: isSetter || role === "set#" ? `${own}=` : own };
  }
}

/** The package that a library belongs to, and what to call it: its URI or, outside `lib`, its path in the package. */
export function placeLibrary(uri: string, project: string): { package: string; library: string } {
  if (uri.startsWith("dart:")) return { package: uri, library: uri };
  const inPackage = /^package:[^/]+/.exec(uri);
  if (inPackage) return { package: inPackage[0], library: uri };
  const [, owner = project, path = uri] = /^app:\/\/\/(?:project|\.packages\/([^/]+))\/(.*)$/.exec(uri) ?? [];
  return { package: `package:${owner}`, library: path };
}
