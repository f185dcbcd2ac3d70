import { readFileSync } from "node:fs";
import type { Build } from "../../core/build.ts";
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { HashedFile } from "../../system/digest.ts";

/**
 * Refuses an SDK whose own platform file does not decode and encode to the same bytes. That file uses nearly every
 * kind of node, so it shows a release that lays one out in another way under a known format number.
 */
export async function checkPlatform(platform: HashedFile, build: Build): Promise<void> {
  const mismatch = await build.step({
    name: "platform-check",
    quiet: true,
    inputs: { "the platform libraries": platform },
    run: () => findMismatch(readFileSync(platform.path)),
  });
  if (mismatch === null) return;
  throw new BuildError({
    code: "kernel-sdk-mismatch",
    message: `Transforms cannot run safely with Dart ${await build.dartVersion()}: dart-build cannot reproduce its platform file, ${platform.path}.\n${mismatch}`,
    hint: "Update dart-build, or use another release of the SDK; if this one is damaged, install it again. Builds without transforms work as they are.",
  });
}

async function findMismatch(bytes: Buffer): Promise<string | null> {
  const { readProgram, splitComponents, supportedFormats } = await import("../../kernel/index.ts");
  try {
    // An unknown format has a refusal of its own, which names the transforms.
    const [first] = splitComponents(bytes);
    if (!supportedFormats.some(({ version }) => version === first?.formatVersion)) return null;
    const written = readProgram(bytes).write({ reencode: true });
    if (bytes.equals(written)) return null;
    const at = bytes.findIndex((byte, index) => byte !== written[index]);
    return `Encoding it again gives other bytes, from byte ${at < 0 ? bytes.length : at}.`;
  } catch (error) {
    if (error instanceof BuildError) return error.message;
    throw error;
  }
}
