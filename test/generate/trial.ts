import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { HOLD, observedProject, type Seen } from "./observed.ts";

const SPECS = ["a", "b", "c"];
const HEADER = "// Generated. Do not edit.";

/** It writes a file for each spec, never deletes one, makes a stub if there is none, and formats what people wrote. */
const script = (header: string): string => `mkdir -p lib/api
for spec in spec/*; do
  [ ! -e "$spec" ] || printf '%s\\n%s' '${header}' "$(cat "$spec") $FLAVOR $1" > "$2/\${spec#spec/}.dart"
done
[ -e lib/api/stub.dart ] || printf TODO > lib/api/stub.dart
${HOLD}
for file in lib/api/mine*.dart; do
  if grep -qs '  ' "$file"; then tr -s ' ' < "$file" > formatted && mv formatted "$file"; fi
done
`;

const KINDS = [
  ...["edit a spec", "edit a spec", "remove a spec", "write a file", "fill the stub", "delete an output"],
  ...["edit an output", "change the command", "change the outputs", "clear the cache", "build", "build"],
  ...[
    "build without the cache",
    "save during a run",
    "kill during a run",
    "kill at any time",
    "build twice at once",
    "build without the generator",
  ],
] as const;

/**
 * Takes random steps in one project, as a person and as builds. After each build, the compiler must have seen what a
 * clean build would show it, and all that the person last saved must still exist. Gives the number of builds.
 */
export async function tryGenerating(dir: string, seed: number, length: number): Promise<number> {
  const app = observedProject(dir);
  // Without a header, a file that a person has edited, or that was written at the instant of a kill, stays a person's.
  const header = seed % 2 === 0 ? HEADER : "";
  const specs = new Map([["a", "0"]]);
  const command = { word: "one", folder: "lib/api" };
  /** What the person last saved in each file, which must stay there. */
  const inPlace = new Map<string, string>();
  /** What they saved over a generated file, or in a new file during a run, which may have moved to a backup. */
  const somewhere = new Map<string, string>();
  let [saves, builds] = [0, 0];

  const configure = (): void => {
    app.write({ [`${command.folder}/README`]: "" });
    const { word, folder } = command;
    app.configure({
      command: ["sh", "gen.sh", word, folder],
      env: { FLAVOR: "$FLAVOR" },
      inputs: ["spec"],
      outputs: [...new Set(["lib/api/**", `${folder}/**`])],
      optional: true,
    });
  };
  const setSpec = (name: string, value: string): void => {
    specs.set(name, value);
    app.write({ [`spec/${name}`]: value });
  };
  const save = (path: string, promise: Map<string, string>): void => {
    const text = `<saved:${++saves}>`;
    // Saving over their own earlier text is the person's business.
    for (const each of [inPlace, somewhere])
      if (app.read(path)?.includes(each.get(path) ?? "\0")) each.delete(path);
    promise.set(promise === inPlace || !promise.has(path) ? path : `${path} ${saves}`, text);
    app.write({ [path]: `${text}  by a person` });
  };
  const checkNothingLost = (): void => {
    for (const [path, text] of inPlace) assert.ok(app.read(path)?.includes(text), `${path} has lost ${text}`);
    const missing = [...somewhere].filter(
      ([path, text]) => !app.read(path.split(" ")[0] ?? "")?.includes(text),
    );
    const backups = missing.length > 0 ? app.backups().join() : "";
    for (const [path, text] of missing) assert.ok(backups.includes(text), `${text} of ${path} is nowhere`);
  };
  const generatedIn = (lib: Seen["lib"]): Seen["lib"] =>
    Object.fromEntries(
      Object.entries(lib).filter(([path, text]) => !text.includes("<saved:") && !/README|stub/.test(path)),
    );
  const check = ({ exitCode, lib, stdout }: Seen, flavor: string): void => {
    builds++;
    assert.equal(exitCode, 0, stdout);
    const clean = [...specs].map(([name, value]) => [
      `${command.folder}/${name}.dart`,
      `${header}\n${value} ${flavor} ${command.word}`,
    ]);
    assert.deepEqual(generatedIn(lib), Object.fromEntries(clean));
    assert.ok("lib/api/stub.dart" in lib, "There is no stub.");
    checkNothingLost();
  };
  const duringRun = async (flavor: string, act: (kill: () => void) => unknown): Promise<void> => {
    app.write({ hold: "" });
    const { ended, kill } = app.start({ flavor });
    if (await app.reaches("hold", ended)) await act(kill);
    app.remove("hold");
    const { exitCode = 0, stdout } = await ended;
    assert.equal(exitCode, 0, stdout);
    checkNothingLost();
  };

  async function take(kind: (typeof KINDS)[number], choice: number): Promise<void> {
    const spec = SPECS[choice % SPECS.length] as string;
    const flavor = choice % 4 === 0 ? "prod" : "dev";
    const value = String((choice >> 2) % 3);
    const output = `${command.folder}/${spec}.dart`;
    if (kind === "edit a spec") setSpec(spec, value);
    else if (kind === "remove a spec" && specs.delete(spec)) app.remove(`spec/${spec}`);
    else if (kind === "write a file") save(`lib/api/mine${value}.dart`, inPlace);
    else if (kind === "fill the stub") save("lib/api/stub.dart", inPlace);
    else if (kind === "delete an output" && !app.read(output)?.includes("<saved:")) app.remove(output);
    else if (kind === "edit an output" && header && app.read(output)?.startsWith(header))
      save(output, somewhere);
    else if (kind === "change the command") command.word = choice % 2 ? "one" : "two";
    else if (kind === "change the outputs") command.folder = choice % 2 ? "lib/api" : "lib/other";
    else if (kind === "clear the cache") rmSync(app.cacheDir, { recursive: true, force: true });
    else if (kind === "build") check(await app.start({ flavor }).ended, flavor);
    else if (kind === "build without the cache")
      check(await app.start({ flavor, flags: ["--no-cache"] }).ended, flavor);
    else if (kind === "save during a run") {
      const existing = [...inPlace.keys()][choice % Math.max(inPlace.size, 1)];
      await duringRun(flavor, () => {
        if (value === "0") setSpec(spec, `late${choice % 2}`);
        else if (value === "1" && existing) save(existing, inPlace);
        else save(`lib/api/new${saves}.dart`, header && specs.size > 0 ? inPlace : somewhere);
      });
    } else if (kind === "kill during a run") {
      // The waits stand for a person's pace. They part the generator's files from the kill, and the kill from the next save.
      await duringRun(flavor, (kill) =>
        delay(30)
          .then(kill)
          .then(() => delay(200)),
      );
    } else if (kind === "kill at any time" && header) {
      const { ended, kill } = app.start({ flavor });
      await Promise.race([ended, delay(100 + (choice % 500))]);
      kill();
      await Promise.all([ended, delay(200)]);
      checkNothingLost();
    } else if (kind === "build twice at once") {
      const [dev, prod] = [app.start({ flavor: "dev" }), app.start({ flavor: "prod" })];
      const seen = await Promise.all([dev.ended, prod.ended]);
      check(seen[0], "dev");
      check(seen[1], "prod");
    } else if (kind === "build without the generator") {
      app.configure();
      assert.deepEqual(generatedIn((await app.build({ flavor })).lib), {});
      checkNothingLost();
      configure();
    }
    if (kind.startsWith("change")) configure();
  }

  app.write({ "gen.sh": script(header), "spec/a": "0" });
  configure();
  const steps = fc.sample(fc.noBias(fc.tuple(fc.constantFrom(...KINDS), fc.nat(9999))), {
    seed,
    numRuns: length,
  });
  for (const [index, [kind, choice]] of [...steps, ["build", 1] as const].entries()) {
    await take(kind, choice).catch((error: Error) => {
      const history = steps.slice(0, index + 1).map((step) => step.join(" "));
      throw new Error(`With seed ${seed}, after:\n${history.join("\n")}\n${error.message}`, { cause: error });
    });
  }
  return builds;
}
