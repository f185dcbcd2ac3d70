import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import { type Bench, type Checkout, cliPath } from "../harness.ts";
import { FLUTTER_SHAPED } from "../program.ts";

/** For the reloads that take a tenth of a second. */
const QUICK_ROUNDS = 31;
const TRACE =
  "var calls = 0;\nvoid enter(String member) { calls++; }\nvoid log(Object? text) => print(text);\n";
const PLUGINS = [
  ["instrument", { match: { library: "package:app/**" }, enter: "lib/trace.dart#enter" }],
  ["replace-calls", { from: "dart:core#print", to: "lib/trace.dart#log" }],
];

/** `dart-build frontend-server` with two transforms against the SDK's own compiler, asked as `flutter run` asks. */
export default async function frontendServer(bench: Bench): Promise<void> {
  const app = await bench.checkout(FLUTTER_SHAPED);
  writeFileSync(join(app.root, "lib/trace.dart"), TRACE);
  writeFileSync(join(app.root, "dart-build.config.json"), JSON.stringify({ plugins: PLUGINS }));
  const shared = widelyImported(app);
  const commands = {
    ours: [process.execPath, cliPath, "frontend-server"],
    baseline: [bench.sdk.runtime, bench.sdk.frontendServer],
  };
  const running: Partial<Record<keyof typeof commands, ResidentCompiler>> = {};
  const stopAll = (): Promise<unknown> => Promise.all(Object.values(running).map((each) => each.quit()));
  const compare = async (
    name: string,
    limit: number,
    rounds: number,
    prepare: (round: number) => unknown,
    ask: (side: keyof typeof commands) => Promise<unknown> | undefined,
  ): Promise<void> => {
    const [ours, baseline] = [async () => ask("ours"), async () => ask("baseline")];
    const { ratio, note } = await bench.paired({ ours, baseline, prepare, rounds });
    bench.record({ name: `Flutter-shaped: ${name}`, value: ratio, unit: "x", limit, note });
  };

  try {
    await compare("the first compile", 1.2, bench.rounds, stopAll, (side) => {
      running[side] = new ResidentCompiler(bench, app, commands[side]);
      return running[side].compile();
    });
    for (const [name, limit, rounds, uri, edit] of [
      ["a declaration that a package imports", 1.4, bench.rounds, shared.uri, shared.edit],
      ["a declaration that one library imports", 1.4, QUICK_ROUNDS, app.library.uri, app.edit],
      ["an edit inside braces", 3, QUICK_ROUNDS, app.library.uri, app.editBody],
    ] as const) {
      // A person's next save does not come while the last is still being tidied up.
      const save = (round: number): Promise<void> => setTimeout(300).then(() => edit(round));
      await compare(`reload ${name}`, limit, rounds, save, (side) => running[side]?.recompile(uri));
    }
  } finally {
    await stopAll();
  }
}

/** All the libraries of its package import this one, as those of a real app import its models or its theme. */
function widelyImported({ root }: Checkout): { uri: string; edit(version: number): void } {
  const path = join(root, "../catalog/lib/src/feature_0.dart");
  const original = readFileSync(path, "utf8");
  return {
    uri: "package:catalog/src/feature_0.dart",
    edit: (version) => writeFileSync(path, `${original}\nString benchmarkEdit() => 'edit ${version}';\n`),
  };
}

/** A compiler that starts with nothing cached, and has each of its results accepted. */
class ResidentCompiler {
  readonly #child;
  readonly #lines: AsyncIterator<string>;

  constructor(
    bench: Bench,
    private readonly app: Checkout,
    [command = "", ...launch]: readonly string[],
  ) {
    const args = [
      ...["--sdk-root", dirname(bench.sdk.platform), "--platform", bench.sdk.platform, "--target=vm"],
      ...["--incremental", "--enable-asserts", "-Ddart.vm.profile=false", "-Ddart.vm.product=false"],
      ...["--packages", ".dart_tool/package_config.json", "--output-dill", join(bench.tempDir(), "app.dill")],
    ];
    const env = bench.env(bench.tempDir());
    this.#child = execa(command, [...launch, ...args], { cwd: app.root, env, buffer: { stdout: false } });
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
  }

  compile(): Promise<void> {
    return this.#ask(`compile ${this.app.entry}`);
  }

  recompile(uri: string): Promise<void> {
    return this.#ask(`recompile ${this.app.entry} end\n${uri}\nend`);
  }

  async quit(): Promise<void> {
    if (!this.#child.stdin.writableEnded) this.#child.stdin.end("quit\n");
    await this.#child;
  }

  async #ask(request: string): Promise<void> {
    this.#child.stdin.write(`${request}\n`);
    const key = (await this.#nextLine()).replace("result ", "");
    const answer: string[] = [];
    while (!answer.at(-1)?.startsWith(`${key} `)) answer.push(await this.#nextLine());
    // The first line ends the messages, and the last counts the errors.
    if (answer[0] !== key || !answer.at(-1)?.endsWith(" 0")) throw new Error(answer.join("\n"));
    this.#child.stdin.write("accept\n");
  }

  async #nextLine(): Promise<string> {
    const { value, done } = await this.#lines.next();
    if (done) throw new Error(`The compiler has ended.\n${(await this.#child).stderr}`);
    return value;
  }
}
