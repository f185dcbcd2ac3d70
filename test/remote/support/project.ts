import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { vi } from "vitest";
import { tempDir } from "../../support/files.ts";
import { helloProject } from "../../support/programs.ts";

/** Holds a tool on a worker until it is killed. Only a worker's sandbox has the folder, at /gate. */
export function createGate() {
  const dir = tempDir();
  return {
    mounts: { writable: { "/gate": dir } },
    /** The next tool to pass waits. */
    close() {
      rmSync(join(dir, "waiting"), { force: true });
      writeFileSync(join(dir, "closed"), "");
    },
    reached: () => vi.waitUntil(() => existsSync(join(dir, "waiting")), { timeout: 120_000 }),
  };
}

/** The lines of a script that pass the gate. */
export const PASS_GATE = "if mv /gate/closed /gate/waiting 2>/dev/null; then sleep 600; fi";

/** A script that starts like a Mac's universal program. dart-build will not start it, and a Linux worker gives it to sh. */
export const macScript = (body: string) =>
  Buffer.concat([Buffer.from("cafebabe", "hex"), Buffer.from(` 2>/dev/null\n${body}\n`)]);

const SHOUT = `${PASS_GATE}\ntr a-z A-Z < "$1" > "$2"\nif [ -d /gate ]; then echo there; else echo here; fi`;

/**
 * A package whose plugin runs a tool on a text that no server has seen. `call` is code for more properties of the call.
 * `shouted` gives the tool's output file and what it printed, as the last build shipped them.
 */
export function shoutProject(
  remoteExecutor: object,
  { forMac = false, script = SHOUT, call = "", step = "", lines = 1 } = {},
) {
  const text = `${randomUUID()}\n`.repeat(lines);
  const root = helloProject({
    "text.txt": text,
    shout: forMac ? macScript(script) : `#!/bin/sh\n${script}\n`,
    "dart-build.config.ts": `export default {
  remoteExecutor: ${JSON.stringify(remoteExecutor)},
  plugins: [{ name: "shout", apply: ({ hooks }) => hooks.run.tapPromise("shout", async (build) => {
    const [tool, text] = [build.file("shout"), build.file("text.txt")];
    const { file, stdout } = await build.step({
      name: "shout", inputs: { tool, text }, remote: ["tool", "text"], ${step}
      async run(step) {
        const args = [text.path, step.path("out/loud.txt")];
        const { stdout } = await step.exec({ tool: "shout", command: tool.path, args, outputs: ["out/loud.txt"], ${call} });
        return { file: step.output("out/loud.txt"), stdout };
      },
    });
    build.emit("loud.txt", file);
    build.emit("where.txt", stdout);
  }) }],
};`,
  });
  chmodSync(join(root, "shout"), 0o755);
  const shouted = ({ artifact }: { artifact: string }) => {
    const read = (name: string) => readFileSync(join(dirname(artifact), name), "utf8");
    return read("loud.txt") === text.toUpperCase() ? read("where.txt") : "wrong";
  };
  return { root, text, shouted };
}

export const ALL = ["--remote-steps", "all"];

export const onWorker = (report): string[] =>
  report.steps.flatMap((step) => (step.onWorker ? [step.name] : []));
