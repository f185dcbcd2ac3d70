import { type Call, record, runReal } from "./stand-in.ts";

/** Not a stand-in: it records the arguments and runs the real program. */
export function main(call: Call<{ real: string }>) {
  record(call);
  runReal(call.settings.real, call.args);
}
