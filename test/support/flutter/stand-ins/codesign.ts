import { existsSync } from "node:fs";
import { type Call, fail, record } from "./stand-in.ts";

const SWITCHES = /^(-f|--force|-v|--verbose|--deep|--timestamp(=none)?|--preserve-metadata=.+|--options=.+)$/;

/** Checks its arguments and changes nothing: it makes no signature. */
export function main(call: Call<{ identities: string[] }>) {
  record(call);
  const args = [...call.args];
  const paths: string[] = [];
  let identity: string | undefined;
  for (let arg = args.shift(); arg !== undefined; arg = args.shift()) {
    if (arg === "--sign" || arg === "-s") identity = args.shift();
    else if (arg === "--") paths.push(...args.splice(0));
    else if (!arg.startsWith("-")) paths.push(arg);
    else if (!SWITCHES.test(arg)) fail(`codesign: unrecognized option \`${arg}'`, 2);
  }
  if (!identity || paths.length === 0) fail("Usage: codesign -s identity [-fv*] path ...", 2);
  if (identity !== "-" && !call.settings.identities.includes(identity))
    fail(`${identity}: no identity found`);
  for (const path of paths) if (!existsSync(path)) fail(`${path}: No such file or directory`);
}
