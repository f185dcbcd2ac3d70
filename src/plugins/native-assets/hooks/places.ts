import type { Build } from "../../../core/build.ts";

/** No path or environment variable can hold the mark. */
const MARK = "\0";
const NAMED = /\0([\w:]+)\0/g;
const HOOKS = "hooks";

/** Writes the folders of this checkout as names, so that what hooks pass on means the same in another. */
export class Places {
  readonly #folders: ReadonlyMap<string, string>;

  constructor(hooksRoot: string, { packages, project, sdks }: Build) {
    const folders: [name: string, folder: string][] = [
      [HOOKS, hooksRoot],
      ...packages.all.map(({ name, root }): [string, string] => [`package:${name}`, root]),
      ["workspace", project.workspaceRoot],
      ["sdk", sdks.flutter?.root ?? sdks.dart.root],
    ];
    // The innermost comes first.
    this.#folders = new Map(folders.sort(([, a], [, b]) => b.length - a.length));
  }

  encode<T>(data: T): T {
    return mapText(data, (text) => {
      let named = text;
      for (const [name, folder] of this.#folders) {
        const [start = "", ...rest] = named.split(folder);
        const isWhole = (after: string): boolean => !/^[\w.-]/.test(after);
        named = start + rest.map((after) => (isWhole(after) ? MARK + name + MARK : folder) + after).join("");
      }
      return named;
    });
  }

  decode<T>(data: T): T {
    return mapText(data, (text) =>
      text.replace(NAMED, (all, name: string) => this.#folders.get(name) ?? all),
    );
  }
}

/** Whether encoded data leads into a hook's folder. */
export function namesHookFolder(data: unknown): boolean {
  return textsIn(data).some((text) => text.includes(MARK + HOOKS + MARK));
}

/** Whether encoded data leads into any folder of this checkout. */
export function namesFolder(data: unknown): boolean {
  return textsIn(data).some((text) => text.includes(MARK));
}

export function textsIn(data: unknown): string[] {
  if (typeof data === "string") return [data];
  return typeof data === "object" && data !== null ? Object.values(data).flatMap(textsIn) : [];
}

function mapText<T>(data: T, map: (text: string) => string): T {
  return JSON.parse(JSON.stringify([data]), (_, item) => (typeof item === "string" ? map(item) : item))[0];
}
