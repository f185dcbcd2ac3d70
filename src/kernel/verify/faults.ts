import { BuildError } from "../../system/diagnostics/diagnostic.ts";
import type { Backend } from "../model/program.ts";
import type { Reference } from "../model/reference.ts";
import type { Location } from "../model/source.ts";

export interface Fault {
  /** The member, or else the class or library. */
  readonly owner: Reference;
  readonly message: string;
  readonly hint: string;
  readonly location?: Location | undefined;
  /** Depends on all the code before it, so it is the front end's own only while its member is unchanged. */
  readonly isFlow?: boolean;
  /**
   * Present if the code may well be right, but nothing proves it. Makes it safe without changing what right code
   * does, as by checking a value at run time.
   */
  readonly repair?: () => unknown;
  /** The repair changes a type that other code was judged by. */
  readonly changesType?: boolean;
}

const SHOWN = 10;

export const describe = ({ owner, message }: Fault): string => `${owner}: ${message}`;

export function faultsError(faults: readonly [Fault, ...Fault[]]): BuildError {
  const lines = [...new Set(faults.map(describe))];
  const more = lines.length > SHOWN ? [`... and ${lines.length - SHOWN} more.`] : [];
  const [{ hint, location }] = faults;
  return new BuildError({
    code: "kernel-invalid",
    message: [...lines.slice(0, SHOWN), ...more].join("\n"),
    hint,
    ...(location && { location }),
  });
}

export const cannotTake = (backend: Backend): string =>
  backend === "vm" ? "The VM cannot run" : `${backend} cannot compile`;

export const plural = (count: number, what: string): string => `${count} ${what}${count === 1 ? "" : "s"}`;
