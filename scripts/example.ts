/** Builds an example with the bundled CLI and runs it. Arguments go to `dart-build release`. */
import { join } from "node:path";
import { execa } from "execa";
import { sdk } from "../test/support/sdks.ts";
import { root } from "./constants.ts";

const dartBuild = (...args: string[]) =>
  execa(process.execPath, [join(root, "dist/cli.js"), ...args], { stderr: "inherit", reject: false });

const doctor = JSON.parse((await dartBuild("doctor", "--json")).stdout);
// The version that the tests use, so that one download serves both.
if (!doctor.dart) await dartBuild("sdk", "install", sdk.version);

const { stdout, exitCode } = await dartBuild("release", "--json", ...process.argv.slice(2));
if (exitCode !== 0) process.exit(exitCode);
const [{ artifact, bytes, command }] = JSON.parse(stdout).targets;
console.log(`\nRunning ${artifact} (${bytes.toLocaleString("en")} bytes)\n`);
await execa(command[0], command.slice(1), { stdio: "inherit" });
