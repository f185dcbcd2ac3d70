import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** The options that take a value. One that a later SDK adds is passed on as it is, with its value. */
const VALUED = new Set(
  `binary-protocol-address component-name dartdevc-module-format data-dir define delete-tostring-package-uri depfile
  dump-detailed-dynamic-interface dynamic-interface enable-experiment far-manifest filesystem-root filesystem-scheme
  from-dill import-dill initialize-from-dill keep-class-names-implementing libraries-spec native-assets output-dill
  output-incremental-dill packages platform recorded-uses resident-info-file-name sdk-root source target target-os
  verbosity`.split(/\s+/),
);

interface Item {
  /** The option's name, without `no-`. Empty for a word that is none. */
  readonly name: string;
  readonly value: string | boolean;
  readonly words: readonly string[];
}

/** A command line for `frontend_server`, read only as far as needed to change it. */
export class FrontendArguments {
  private constructor(
    private readonly items: readonly Item[],
    /** The Dart file to compile. Without one, the server is resident. */
    readonly entry: string | undefined,
  ) {}

  static parse(argv: readonly string[]): FrontendArguments {
    const items: Item[] = [];
    let entry: string | undefined;
    for (let at = 0; at < argv.length; at++) {
      const word = argv[at] as string;
      const spelled = word.replace(/^-D(?=.)/s, "--define=").replace(/^-D$/, "--define");
      const [, negated, name = "", inline] = /^--(no-)?([^=]+)(?:=(.*))?$/s.exec(spelled) ?? [];
      const next = inline === undefined && VALUED.has(name) ? argv[at + 1] : undefined;
      if (next !== undefined) at++;
      if (!word.startsWith("-") && word.endsWith(".dart") && entry === undefined) entry = word;
      else
        items.push({
          name,
          value: inline ?? next ?? !negated,
          words: next === undefined ? [word] : [word, next],
        });
    }
    return new FrontendArguments(items, entry);
  }

  /** The options, without the entry point. */
  get words(): string[] {
    return this.items.flatMap(({ words }) => words);
  }

  values(name: string): string[] {
    return this.items.flatMap((item) =>
      item.name === name && typeof item.value === "string" ? [item.value] : [],
    );
  }

  value(name: string): string | undefined {
    return this.values(name).at(-1);
  }

  /** Whether an option is given, or a flag is on. */
  has(name: string): boolean {
    return Boolean(this.items.findLast((item) => item.name === name)?.value);
  }

  get defines(): Record<string, string> {
    return Object.fromEntries(
      this.values("define")
        .map((define) => define.split(/=(.*)/s).slice(0, 2))
        .filter((pair) => pair.length === 2),
    );
  }

  /** The file behind a URI that the compiler has written, when it runs in `cwd` with these arguments. */
  fileOfUri(uri: string, cwd: string): string | undefined {
    if (uri.startsWith("file:")) return fileURLToPath(uri);
    if (!uri.startsWith(`${this.value("filesystem-scheme") ?? "org-dartlang-root"}:`)) return undefined;
    return this.values("filesystem-root")
      .map((root) => (root.startsWith("file:") ? fileURLToPath(root) : resolve(cwd, root)))
      .map((root) => join(root, decodeURIComponent(new URL(uri).pathname)))
      .find((path) => existsSync(path));
  }

  without(...names: readonly string[]): FrontendArguments {
    return new FrontendArguments(
      this.items.filter(({ name }) => !names.includes(name)),
      this.entry,
    );
  }

  only(...names: readonly string[]): FrontendArguments {
    return new FrontendArguments(
      this.items.filter(({ name }) => names.includes(name)),
      this.entry,
    );
  }

  with(...words: readonly string[]): FrontendArguments {
    return new FrontendArguments([...this.items, ...FrontendArguments.parse(words).items], this.entry);
  }
}
