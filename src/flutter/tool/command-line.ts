import type { Mode } from "../../targets/target.ts";
import { hostPlatform, namedPlatform } from "../platforms.ts";
import { PLATFORM_DEFINE } from "../starter.ts";

/** Flutter's global options that take a value, which may stand before a command's name. */
const GLOBAL_OPTIONS = [
  ...["-d", "--device-id", "--wrap-column", "--packages", "--debug-logs-dir"],
  ...["--local-engine", "--local-engine-host", "--local-engine-src-path", "--local-web-sdk"],
];
const HELP = ["-h", "--help", "-?", "/?"];
const ALIASES: Readonly<Record<string, string>> = {
  driver: "drive",
  "build aab": "build appbundle",
  "build xcarchive": "build ipa",
};
const PLATFORMS: Readonly<Record<string, string>> = {
  "build apk": "android",
  "build appbundle": "android",
  "build aar": "android",
  "build ios": "ios",
  "build ios-framework": "ios",
  "build macos-framework": "macos",
  "build ipa": "ios",
  "build macos": "macos",
  "build linux": "linux",
  "build windows": "windows",
  "build web": "web",
};
const BROWSERS = ["chrome", "edge", "web-server", "web server"];

/** The arguments of `flutter`, read only as far as dart-build needs. Flutter judges the rest. */
export class FlutterCommandLine {
  /** Such as `run` or `build apk`. Empty if there is none, or if help is asked for. */
  readonly command: string;
  readonly #options: readonly string[];
  readonly #afterCommand: number;

  constructor(readonly args: readonly string[]) {
    this.#options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    const first = this.#nextWord(0);
    const last = args[first] === "build" ? this.#nextWord(first + 1) : first;
    const name = [...new Set([first, last])].flatMap((index) => this.#options[index] ?? []).join(" ");
    this.command = this.has(...HELP) ? "" : Object.hasOwn(ALIASES, name) ? (ALIASES[name] as string) : name;
    this.#afterCommand = last + 1;
  }

  get mode(): Mode {
    if (this.isFramework || this.command === "build aar") return this.libraryModes[0] ?? "debug";
    const named = (["debug", "profile", "release"] as const).find((mode) =>
      this.command === "assemble" ? this.setting("BuildMode")?.endsWith(mode) : this.has(`--${mode}`),
    );
    return named ?? (this.command.startsWith("build") && !this.has("--simulator") ? "release" : "debug");
  }

  /** A command that builds frameworks or an archive builds every mode that is not switched off. */
  get libraryModes(): Mode[] {
    const listed = this.#values("--build-mode").flatMap((list) => list.split(","));
    return (["release", "profile", "debug"] as const).filter((mode) =>
      listed.length > 0 ? listed.includes(mode) : this.isOn(mode, true),
    );
  }

  get definedNames(): string[] {
    return this.#values("--dart-define", "-D").map((pair) => pair.split("=")[0] as string);
  }

  get defineFiles(): string[] {
    return this.#values("--dart-define-from-file");
  }

  get device(): string | undefined {
    return this.value("--device-id", "-d")?.toLowerCase();
  }

  /** In `flutter test`, -t means a tag. */
  get entry(): string | undefined {
    return this.command === "test" ? undefined : this.value("--target", "-t");
  }

  get flavor(): string | undefined {
    return this.value("--flavor");
  }

  /** Whether it builds frameworks for another app to embed, without the app's own native project. */
  get isFramework(): boolean {
    return /^build (.+-framework|swift-package)$/.test(this.command);
  }

  /** The platform that a `build` command builds for, or the web if a browser is named. */
  get platform(): string | undefined {
    if (this.#namesBrowser) return "web";
    return Object.hasOwn(PLATFORMS, this.command) ? PLATFORMS[this.command] : undefined;
  }

  /** The platform that the app will run on, as far as anything on the line shows it. */
  get appPlatform(): string | undefined {
    const { command, device = "", args } = this;
    const runsHere = command === "test" && !device && !args.some((word) => word.includes("integration_test"));
    if (this.platform) return this.platform;
    if (runsHere || device === "flutter-tester") return hostPlatform;
    const shown =
      command === "assemble"
        ? /^(android|ios|darwin|linux|windows)/.exec(this.setting("TargetPlatform") ?? "")
        : /^(macos|linux|windows)$|^emulator(?=-\d+$)/.exec(device);
    if (shown) return { darwin: "macos", emulator: "android" }[shown[0]] ?? shown[0];
    return namedPlatform(this.#valueOfKey(PLATFORM_DEFINE, "--dart-define", "-D"));
  }

  /** A build setting of `flutter assemble`. */
  setting(name: string): string | undefined {
    return this.#valueOfKey(name, "--define", "-d") ?? this.value(`--${name}`);
  }

  get isForWeb(): boolean {
    return this.platform === "web";
  }

  /** Whether a browser would get the whole program from dart2js or dart2wasm, and not from the development compiler. */
  get compilesWholeForWeb(): boolean {
    if (this.command === "build web") return true;
    return ["run", "drive"].includes(this.command) && (this.mode !== "debug" || this.has("--wasm"));
  }

  /** Flutter takes any beginning of a device's name; `e` and `w` begin others too. */
  get #namesBrowser(): boolean {
    const { device } = this;
    if (this.command.startsWith("build")) return false;
    if (device !== undefined && !/^[ew]$/.test(device) && BROWSERS.some((name) => name.startsWith(device)))
      return true;
    return this.has("--wasm") || this.value("--platform") === "chrome";
  }

  /** The last value of an option, in any of its spellings. */
  value(long: string, short?: string): string | undefined {
    return this.#values(long, short).at(-1) || undefined;
  }

  /** The same for an option whose values are `key=value`. */
  #valueOfKey(key: string, long: string, short: string): string | undefined {
    return this.#values(long, short)
      .findLast((pair) => pair.startsWith(`${key}=`))
      ?.slice(key.length + 1);
  }

  #values(long: string, short?: string): string[] {
    return this.#options.flatMap((word, index) => {
      if (word === long || word === short) return this.#options[index + 1] ?? [];
      if (word.startsWith(`${long}=`)) return word.slice(long.length + 1);
      return short && word.startsWith(short) ? word.slice(short.length) : [];
    });
  }

  /** The arguments, with more options right after the command, where the user's own beat them. */
  with(...options: string[]): string[] {
    return this.args.toSpliced(this.#afterCommand, 0, ...options);
  }

  /** The last word on a flag that has a `--no-` form. */
  isOn(name: string, byDefault: boolean): boolean {
    const last = this.#options.findLast((word) => word === `--${name}` || word === `--no-${name}`);
    return last === undefined ? byDefault : last === `--${name}`;
  }

  has(...flags: string[]): boolean {
    return this.#options.some((word) => flags.includes(word));
  }

  #nextWord(start: number): number {
    let index = start;
    while (this.#options[index]?.startsWith("-"))
      index += GLOBAL_OPTIONS.includes(this.#options[index] as string) ? 2 : 1;
    return index;
  }
}
