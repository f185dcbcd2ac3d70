/** A format that is newer than all the known ones is read in the newest layout, on trial. */
import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import { unsupportedFormat } from "../errors.ts";
import { isNewerFormat, newestFormat } from "../schema/formats.ts";
import { type ComponentHeader, formatOf } from "./container.ts";

/** Refuses a newer format. `evidence` is a sentence that says where it differs from the newest layout. */
export function layoutChanged({ formatVersion, sdkHash }: ComponentHeader, evidence: string): BuildError {
  const refusal = unsupportedFormat(formatVersion, sdkHash).diagnostic;
  const message = `${refusal.message} It differs from format ${newestFormat.version}, the newest that dart-build knows. ${evidence}`;
  return new BuildError({ ...refusal, message });
}

/** Runs `read`. In a newer format, bytes that look damaged mean that the layout has changed. */
export function onTrial<T>(header: ComponentHeader, read: () => T): T {
  try {
    return read();
  } catch (error) {
    const looksDamaged = error instanceof BuildError && error.code === "kernel-corrupt";
    if (!looksDamaged || !isNewerFormat(header.formatVersion)) throw error;
    throw layoutChanged(header, error.message.replace("The kernel file is damaged:", "In that layout,"));
  }
}

/** Whether a kernel is in a newer format, and in the platform's. Only then does the check of the platform apply to it. */
export function sharesNewerFormat(kernel: Uint8Array, platform: () => Uint8Array): boolean {
  const version = formatOf(kernel);
  return isNewerFormat(version) && version === formatOf(platform());
}
