import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Caches } from "../../src/cache/caches.ts";
import { PortablePaths } from "../../src/cache/steps/portable.ts";
import { StepRunner } from "../../src/cache/steps/runner.ts";
import { currentScope } from "../../src/cache/steps/scope.ts";
import { Timeline } from "../../src/system/diagnostics/timeline.ts";
import { tempDir, writeTree } from "../support/files.ts";

/** A project, and passes over it that run steps as a build does. */
function project() {
  const top = tempDir({
    "app/lib/src/a": "A",
    "app/lib/other": "B",
    "app/next/src/a": "B",
    "next/lib/src/a": "B",
  });
  const [root, cacheDir] = [join(top, "app"), tempDir()];
  const sh = (command: string) => execSync(command, { cwd: root });

  async function pass(action, toolArgs = async (_tool, args) => args) {
    // Let the clock of file times move on, as it has between a save and a build.
    await delay(15);
    const [{ signal }, workDir, reports] = [new AbortController(), tempDir(), []];
    const caches = new Caches({ cache: true, cacheDir, cacheMaxSize: 1e9 }, root, signal, () => {});
    const { steps: cache, state, digests } = caches;
    const emit = (event) => event.type === "step-end" && reports.push(event.step);
    const runner = new StepRunner({
      workDir,
      cache,
      state,
      signal,
      emit,
      explain: true,
      timeline: new Timeline(),
    });
    const portable = new PortablePaths(Object.entries({ project: root, work: workDir }));
    const owner = {
      target: "t",
      mode: "debug",
      defines: {},
      digests,
      portable,
      toolArgs,
      track() {},
      hasSecretSources: () => false,
      onVariables() {},
      apply() {},
    };
    const value = await action((step) => runner.run({ name: "step", ...step }, owner), digests);
    await runner.drain();
    caches.close();
    return { value, ...reports.at(-1) };
  }
  return { root, sh, pass };
}

/** The ways in which a step comes to depend on `path`. It reads the file between `before` and `after`. */
const KINDS = {
  discovered: (path, read) => (step) =>
    step({
      run(context) {
        const text = read();
        context.discovered([path]);
        return text;
      },
    }),
  tracked: (path, read) => (step) =>
    step({
      run() {
        currentScope().step.track(path);
        return read();
      },
    }),
  input: (path, read) => (step, digests) => step({ inputs: { file: digests.ofFile(path) }, run: read }),
  "named by toolArgs": (_, read) => (step) =>
    step({
      async run(context) {
        await context.exec({ tool: "true", command: "true", args: [] });
        return read();
      },
    }),
};

/** Each has its set-up, a change after which lib/src/a reads B, and the way back. */
const CHANGES = {
  "an edit in place": ["", "printf B > lib/src/a", "printf A > lib/src/a"],
  "a file renamed into place": [
    "",
    "mv lib/src/a old; mv lib/other lib/src/a",
    "mv lib/src/a lib/other; mv old lib/src/a",
  ],
  "a folder renamed into place": ["", "mv lib old; mv next lib", "mv lib next; mv old lib"],
  "the project renamed into place": ["", "cd ..; mv app old; mv next app", "cd ..; mv app next; mv old app"],
  "a retargeted link": [
    "mv lib/src/a lib/first; ln -s ../first lib/src/a",
    "ln -sfn ../other lib/src/a",
    "ln -sfn ../first lib/src/a",
  ],
  "a retargeted link to a folder": ["mv lib first; ln -s first lib", "ln -sfn next lib", "ln -sfn first lib"],
  "a link behind a link": [
    "mv lib first; ln -s first hop; ln -s hop lib",
    "ln -sfn next hop",
    "ln -sfn first hop",
  ],
  "a folder behind a link": [
    "mv lib first; ln -s first lib",
    "mv first old; mv next first",
    "mv first next; mv old first",
  ],
};

describe.each(Object.entries(KINDS))("a file that is %s", (_, depend) => {
  function scene(setUp = "") {
    const { root, sh, pass } = project();
    const path = join(root, "lib/src/a");
    sh(setUp || ":");
    const run = (before = ":", after = ":") => {
      const read = () => {
        sh(before);
        const text = readFileSync(path, "utf8");
        sh(after);
        return text;
      };
      return pass(depend(path, read), async (_tool, args) => [...args, `--file=${path}`]);
    };
    return { sh, run };
  }

  test.each(Object.entries(CHANGES))("gives no stale result after %s", async (_, [setUp, change, back]) => {
    const afterReading = scene(setUp);
    expect(await afterReading.run(":", change)).toMatchObject({ value: "A" });
    expect(await afterReading.run()).toMatchObject({ value: "B" });

    const thereAndBack = scene(setUp);
    expect(await thereAndBack.run(change, back)).toMatchObject({
      value: "B",
      reason: expect.stringContaining("it was not stored, because lib/src/a changed while it ran"),
    });
    expect(await thereAndBack.run()).toMatchObject({ value: "A" });
  });

  test("gives none when a new entry hides that its folder was renamed", async () => {
    for (const change of [
      "mv lib old; mv next lib; touch lib/x",
      "cd ..; mv app old; mv next app; touch app/x",
    ]) {
      const { run } = scene();
      await run(":", change);
      expect(await run()).toMatchObject({ value: "B" });
    }
  });

  test("is stored while other files come and go around it", async () => {
    const { run } = scene("mv lib first; ln -s first lib");
    await run("touch ../x x lib/src/.a.swp", "mkdir build; rm lib/src/.a.swp");
    expect(await run()).toMatchObject({ value: "A", cached: true });
  });
});

test("an artifact that a plugin has written over does not poison the next step", async () => {
  const { pass } = project();
  const run = (overwrite: boolean) =>
    pass(async (step) => {
      const file = await step({
        name: "first",
        cache: false,
        run(context) {
          writeFileSync(context.path("a"), "A");
          return context.output("a");
        },
      });
      if (overwrite) writeFileSync(file.path, "B");
      return step({ inputs: { file }, run: () => readFileSync(file.path, "utf8") });
    });
  expect([(await run(true)).value, (await run(false)).value]).toEqual(["B", "A"]);
  expect(await run(false)).toMatchObject({ cached: true });
});

describe("step.previous()", () => {
  test("looks past evolving inputs, but not past the others or a tracked file", async () => {
    const { root, pass } = project();
    const run = async (text: string, fixed = 1) => {
      const { value } = await pass((step) =>
        step({
          inputs: { text, fixed },
          evolving: ["text"],
          async run(context) {
            const previous = await context.previous();
            if (previous === undefined) currentScope().step.track(join(root, "lib/other"));
            return (previous ?? "") + text;
          },
        }),
      );
      return value;
    };
    expect([await run("a"), await run("b"), await run("c", 2)]).toEqual(["a", "ab", "c"]);
    writeTree(root, { "lib/other": "changed" });
    expect(await run("b")).toBe("b");
  });

  test('is all that a step with cache: "previous" gets', async () => {
    const { pass } = project();
    const run = () =>
      pass((step) =>
        step({ cache: "previous", run: async (context) => ((await context.previous()) ?? 0) + 1 }),
      );
    expect([(await run()).value, (await run()).value]).toEqual([1, 2]);
  });
});
