import { execa } from "execa";
import { expect, test } from "vitest";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { observedProject } from "./observed.ts";

test.runIf(has("git"))("a generator that leaves the config leaves the files that git tracks", async () => {
  const app = observedProject(tempDir());
  app.write({ "gen.sh": "mkdir -p lib; cat spec > lib/made; cat spec > lib/committed", spec: "1" });
  app.configure({ command: ["sh", "gen.sh"], inputs: ["spec"], outputs: ["lib/**"] });
  await app.build();
  for (const args of [["init"], ["add", "lib/committed"]]) await execa("git", args, { cwd: app.root });
  app.configure();
  expect((await app.build()).lib).toEqual({ "lib/committed": "1" });
});
