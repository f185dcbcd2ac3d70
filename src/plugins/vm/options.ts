import * as z from "zod/mini";
import { parseOptions } from "../../core/plugin.ts";

/** A run of the program during the build, in the project's folder. */
export interface TrialRun {
  args?: readonly string[];
  /** Text for its standard input. */
  input?: string;
  env?: Readonly<Record<string, string>>;
  /** The names of variables that it gets from the build's own environment. */
  passEnv?: readonly string[];
  /** Default: 60. */
  timeoutSeconds?: number;
}

export interface VmOptions {
  /** Make the VM's load checks on every output. Default: true. */
  loadChecks?: boolean;
  /** Run the built program, if this machine can. The build fails unless it exits with status 0. */
  smokeTest?: boolean | TrialRun;
  /** The run whose compiled code a `jit` snapshot keeps. Default: one without arguments. */
  training?: TrialRun;
}

/** A timer cannot wait much longer than three weeks. */
const A_DAY = 24 * 60 * 60;

const Trial = z.strictObject({
  args: z.optional(z.array(z.string())),
  input: z.optional(z.string()),
  env: z.optional(z.record(z.string(), z.string())),
  passEnv: z.optional(z.array(z.string())),
  timeoutSeconds: z.optional(z.number().check(z.positive(), z.lte(A_DAY))),
});

const Options = z.strictObject({
  loadChecks: z.optional(z.boolean()),
  smokeTest: z.optional(z.union([z.boolean(), Trial])),
  training: z.optional(Trial),
});

export function parseVmOptions(options: VmOptions | undefined): VmOptions {
  return parseOptions("vm", Options, options);
}
