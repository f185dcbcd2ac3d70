/** Lets the plugins that read a program's recorded uses ask the `tfa` plugin for them. It records none unasked. */
import type { HashedFile } from "../system/digest.ts";
import type { Build } from "./build.ts";

const requests = new WeakMap<Build, HashedFile | undefined>();

/** Call it in `run`. */
export function requestRecordedUses(build: Build): void {
  if (!requests.has(build)) requests.set(build, undefined);
}

export function wantsRecordedUses(build: Build): boolean {
  return requests.has(build);
}

export function provideRecordedUses(build: Build, file: HashedFile | undefined): void {
  requests.set(build, file);
}

/** Undefined if nobody asked for them, or if the kernel has not been through tree shaking. */
export function recordedUsesOf(build: Build): HashedFile | undefined {
  return requests.get(build);
}
