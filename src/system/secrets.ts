import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { inspect } from "node:util";
import type { Diagnostic } from "./diagnostics/diagnostic.ts";
import { type Environment, machineVariables } from "./processes/environment.ts";

/** A shorter value turns up by chance in other text, so it is recognised only after its name, as in `PIN=1234`. */
const MIN_BARE_LENGTH = 6;

/** These say what kind of build it is, and are in its commands anyway. So they too count only after their name. */
const COMMON_VALUE =
  /^(profile|release|kernel|flutter|android|windows|fuchsia|development|staging|production|localhost)$/;

/** Whether a value is recognised without its name. */
function isDistinctive(value: string): boolean {
  return value.length >= MIN_BARE_LENGTH && !COMMON_VALUE.test(value);
}

/** Texts are indexed by this many of their first characters. The shortest text is of the form `A=1`. */
const PREFIX_LENGTH = 3;

/** The defines with which Dart and Flutter describe a build. They are not secret. */
const TOOLCHAIN_DEFINE =
  /^(dart\.(vm|web|library|developer|tool)\.|flutter\.(dart_plugin_registrant$|inspector\.|memory_allocations$)|FLUTTER_(APP_FLAVOR|BUILD_NAME|BUILD_NUMBER|CHANNEL|(DART_)?VERSION|(ENGINE|FRAMEWORK)_REVISION|ENABLED_FEATURE_FLAGS)$)/;

export function isToolchainDefine(name: string): boolean {
  return TOOLCHAIN_DEFINE.test(name);
}

const MASK = "***";

/** The values of defines and passed variables, in each spelling that a tool is likely to print. */
export class Secrets {
  readonly #assignments = new Set<string>();
  /** The names and values that are not indexed yet. A step that hits the cache seldom needs the index. */
  readonly #pending: [name: string, value: string][] = [];
  /** For each text, what a log shows in its place. */
  readonly #masks = new Map<string, string>();
  /** The assignments of values that are not distinctive. `size=3` is not in `max_size=32`. */
  readonly #wholeWords = new Set<string>();
  /** For each prefix, the lengths of the texts that start with it, longest first. */
  readonly #lengths = new Map<string, number[]>();

  get isEmpty(): boolean {
    return this.#assignments.size + this.#masks.size === 0;
  }

  get texts(): string[] {
    this.#indexPending();
    return [...this.#masks.keys()];
  }

  addDefines(defines: Readonly<Record<string, string>>): this {
    for (const [name, value] of Object.entries(defines))
      if (!isToolchainDefine(name)) this.#add(name, String(value));
    return this;
  }

  /** Variables that only say where something is on this machine, such as `HOME`, are not secret. */
  addVariables(env: Environment): this {
    const machine = machineVariables(env);
    for (const [name, value = ""] of Object.entries(env))
      if (!(name in machine) && !(isAbsolute(value) && existsSync(value))) this.#add(name, value);
    return this;
  }

  /** Secrets that have no name. */
  addTexts(texts: readonly string[]): this {
    for (const text of texts) if (text.length >= MIN_BARE_LENGTH) this.#index(text, MASK);
    return this;
  }

  /** Replaces each secret in `text`. Of two that start at the same place, the longer one counts. */
  replace(text: string, replacement: (secret: string) => string): string {
    this.#indexPending();
    if (this.#masks.size === 0) return text;
    let [result, copied] = ["", 0];
    for (let at = 0; at < text.length; at++) {
      const lengths = this.#lengths.get(text.slice(at, at + PREFIX_LENGTH));
      const length = lengths?.find((each) => this.#isSecret(text.slice(at, at + each), text[at + each]));
      if (length === undefined) continue;
      result += text.slice(copied, at) + replacement(text.slice(at, at + length));
      copied = at + length;
      at = copied - 1;
    }
    return result + text.slice(copied);
  }

  /** Leaves the secrets that match `except`. */
  mask(text: string, except?: RegExp): string {
    return this.replace(text, (secret) =>
      except?.test(secret) ? secret : (this.#masks.get(secret) ?? MASK),
    );
  }

  #isSecret(text: string, next = ""): boolean {
    return this.#masks.has(text) && !(this.#wholeWords.has(text) && /[a-z\d]/i.test(next));
  }

  #add(name: string, value: string): void {
    const assignment = `${name}=${value}`;
    if (name === "" || value === "" || this.#assignments.has(assignment)) return;
    this.#assignments.add(assignment);
    this.#pending.push([name, value]);
  }

  #indexPending(): void {
    for (const [name, value] of this.#pending.splice(0)) this.#indexSpellings(name, value);
  }

  #indexSpellings(name: string, value: string): void {
    const assignment = `${name}=${value}`;
    this.#index(assignment, `${name}=${MASK}`);
    if (!isDistinctive(value)) {
      this.#wholeWords.add(assignment);
      return;
    }
    const spellings = [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(Buffer.from(value).toString()),
      // Flutter hands defines to Xcode and Gradle in base64.
      ...[value, assignment].map((text) => Buffer.from(text).toString("base64")),
      // A tool's output is cut and indented line by line.
      ...value.split(/[\r\n]+/).map((line) => line.trim()),
    ];
    for (const text of spellings) if (text.length >= MIN_BARE_LENGTH) this.#index(text, MASK);
  }

  #index(text: string, mask: string): void {
    this.#masks.set(text, mask);
    const prefix = text.slice(0, PREFIX_LENGTH);
    const lengths = new Set(this.#lengths.get(prefix)).add(text.length);
    this.#lengths.set(
      prefix,
      [...lengths].sort((a, b) => b - a),
    );
  }
}

/** Every secret that this process has met. The builds of one process share a log, so they share these too. */
export const knownSecrets: Secrets = new Secrets();

/** A value such as `server`, `my_app` or `linux-x64`. */
const PLAIN_WORD = /^[a-z]{1,12}([-_][a-z]{1,12}\d{0,2})?$/;

/** A path or a Dart URI, alone or as an option's value, or else an option's name. */
const PATH_OR_OPTION = /^(--[\w-]+=)?(\/|[A-Z]:\\|(file|app|package):)|^--[\w-]+(=\d+)?$/;

/** A command as a log may show it. Its defines count as secrets from here on, whoever added them. */
export function maskCommand(argv: readonly string[]): string[] {
  const names = argv.map((arg, index) => {
    const joined = /^--(dart-)?define$/.test(argv[index - 1] ?? "") ? `-D${arg}` : arg;
    const [, name, value = ""] = /^(?:-D|--(?:dart-)?define=)([^=]+)=(.*)$/s.exec(joined) ?? [];
    if (name) knownSecrets.addDefines({ [name]: value });
    return value === "" ? undefined : name;
  });
  return argv.map((arg, index) => {
    const name = names[index];
    if (name !== undefined && !isToolchainDefine(name))
      return knownSecrets.mask(arg.slice(0, arg.indexOf(`${name}=`) + name.length + 1), PLAIN_WORD) + MASK;
    // A plain word is there by chance, and a mask in a name that the reader knows would only give it away.
    return knownSecrets.mask(arg, name !== undefined || PATH_OR_OPTION.test(arg) ? PLAIN_WORD : undefined);
  });
}

/** A diagnostic as a log may show it. */
export function maskDiagnostic(diagnostic: Diagnostic): Diagnostic {
  const { message, hint, location, cause } = diagnostic;
  return {
    ...diagnostic,
    message: knownSecrets.mask(String(message)),
    ...(typeof hint === "string" && { hint: knownSecrets.mask(hint) }),
    ...(location?.frame && { location: { ...location, frame: knownSecrets.mask(String(location.frame)) } }),
    ...(cause !== undefined && { cause: maskCause(cause) }),
  };
}

/** A cause that holds a secret anywhere is replaced by an error with only its masked message and stack. */
function maskCause(cause: unknown): unknown {
  const { message, stack } = cause instanceof Error ? cause : { message: inspect(cause), stack: undefined };
  const shown = `${message}\n${inspect(cause, { depth: 5, maxStringLength: null })}`;
  if (knownSecrets.mask(shown) === shown) return cause;
  return Object.assign(new Error(knownSecrets.mask(message)), { stack: knownSecrets.mask(stack ?? message) });
}
