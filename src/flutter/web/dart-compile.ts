import { dirname, join } from "node:path";
import { parseDefine } from "../../dart/project/defines.ts";
import { ENGINE_DEFAULT, isOwnDefine } from "../starter.ts";

const EXTRA = "--extra-compiler-option=";

/** Options that name files. The front end gets none of them as Flutter gave it. */
const FILES = /^--(packages|platform|platform-binaries|depfile|recorded-uses)=/;

/** A call of `dart compile js` or `dart compile wasm`, as Flutter words it: the options, `-o`, and the input last. */
export class DartCompile {
  readonly format: "js" | "wasm";
  readonly input: string;
  readonly output: string;
  /** With dart-build's own. */
  readonly givenDefines: Readonly<Record<string, string>>;
  readonly #options: readonly string[];

  /** @param args What follows `dart compile`. */
  constructor(args: readonly string[]) {
    const at = args.lastIndexOf("-o");
    const options = args.toSpliced(at, 2).slice(1, -1);
    const isDefine = (word: string): boolean => word.startsWith("-D");
    this.format = args[0] === "wasm" ? "wasm" : "js";
    this.input = args.at(-1) as string;
    this.output = args[at + 1] as string;
    this.givenDefines = Object.fromEntries(
      options.filter(isDefine).map((word) => parseDefine(word.slice(2))),
    );
    this.#options = options.filter((word) => !isDefine(word));
  }

  /** Flutter runs dart2js in two steps. Unless it builds Wasm, it also asks dart2wasm whether it could. */
  get needsKernel(): boolean {
    return this.input.endsWith(".dart") && !this.#options.includes(`${EXTRA}--dry-run`);
  }

  /** The defines that the program sees. */
  get defines(): Record<string, string> {
    const given = Object.entries(this.givenDefines);
    const defaults = given
      .filter(([key]) => key.startsWith(ENGINE_DEFAULT))
      .map(([key, value]) => [key.slice(ENGINE_DEFAULT.length), value]);
    return Object.fromEntries([...defaults, ...given.filter(([key]) => !isOwnDefine(key))]);
  }

  /** The flags for the front end, as the compiler itself takes them. */
  get flags(): string[] {
    return this.#unwrapped.filter((word) => !FILES.test(word) && word !== "--cfe-only");
  }

  get platform(): string {
    return this.value("platform") ?? join(this.value("platform-binaries") ?? "", "dart2js_platform.dill");
  }

  /** Where the kernel goes. Both compilers may be at work in one folder. */
  get kernel(): string {
    return this.format === "js" ? this.output : join(dirname(this.output), "app.wasm.dill");
  }

  value(name: string): string | undefined {
    return this.#unwrapped.findLast((word) => word.startsWith(`--${name}=`))?.slice(name.length + 3);
  }

  /** The arguments for the real `dart`. */
  get args(): string[] {
    return this.#argsWith(this.#options, this.input);
  }

  /** The arguments with which the real `dart` finishes the kernel, as Wasm. */
  get wasmBackEndArgs(): string[] {
    const phases = `--phases=tfa,codegen${this.#options.includes("-O0") ? "" : ",opt"}`;
    const options = this.#options.filter((word) => !word.startsWith(`${EXTRA}--depfile=`));
    return this.#argsWith([...options, phases], this.kernel);
  }

  get #unwrapped(): string[] {
    return this.#options.map((word) => (word.startsWith(EXTRA) ? word.slice(EXTRA.length) : word));
  }

  #argsWith(options: readonly string[], input: string): string[] {
    const defines = Object.entries(this.defines).map(([key, value]) => `-D${key}=${value}`);
    return ["compile", this.format, ...options, ...defines, "-o", this.output, input];
  }
}
