import which from "which";
import { tempDir } from "./files.ts";

/** For `describe.runIf`: whether these programs are on PATH. Says what is missing; under CI that is a failure. */
export function has(...programs: string[]) {
  const missing = programs.filter((program) => !which.sync(program, { nothrow: true }));
  if (missing.length === 0) return true;
  const message = `These tests need ${missing.join(", ")} on PATH. See docs/contributing.md.`;
  if (process.env.CI) throw new Error(message);
  console.warn(`Skipped. ${message}`);
  return false;
}

/** An environment in which no linker is found, whatever this machine has. */
export const noLinker = () => ({
  PATH: tempDir(),
  HOME: tempDir(),
  ANDROID_HOME: "",
  ANDROID_SDK_ROOT: "",
  ANDROID_NDK_HOME: "",
  ANDROID_NDK_ROOT: "",
});
