import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type Call, fail, record } from "./stand-in.ts";

const SWITCHES = /^(-f|--force|-v|--verbose|--deep|--timestamp(=none)?|--preserve-metadata=.+|--options=.+)$/;

/** Checks its arguments and lists a framework's files where the real one seals them. It changes no binary. */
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
  for (const path of paths) seal(path, identity);
}

/** Like the real one, it takes a framework's binary to mean the framework. */
function seal(path: string, identity: string) {
  const versioned = join(path, "Versions/Current");
  const folder = statSync(path).isFile()
    ? dirname(realpathSync(path))
    : existsSync(versioned)
      ? versioned
      : path;
  if (!folder.includes(".framework")) return;
  const lines = (readdirSync(folder, { recursive: true }) as string[])
    .filter((name) => !name.startsWith("_CodeSignature") && statSync(join(folder, name)).isFile())
    .sort()
    .map(
      (name) =>
        `${createHash("sha256")
          .update(readFileSync(join(folder, name)))
          .digest("hex")} ${name}`,
    );
  mkdirSync(join(folder, "_CodeSignature"), { recursive: true });
  writeFileSync(join(folder, "_CodeSignature/CodeResources"), [identity, ...lines, ""].join("\n"));
}
