import { readdirSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { constants, root } from "../scripts/constants.ts";
import setUp from "../test/support/set-up.ts";
import { Bench } from "./harness.ts";
import { projectCopier } from "./project.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    suite: { type: "string", multiple: true },
    rounds: { type: "string", default: "5" },
    json: { type: "string" },
  },
});
// Node reads these certificates at every start, which would hide part of our own start-up. Nothing here uses TLS.
delete process.env.NODE_EXTRA_CA_CERTS;
// npm runs scripts in the package's folder, and says where the user was.
const fromUser = (path: string): string => resolve(process.env.INIT_CWD ?? ".", path);
// Some suites import source files, which expect the bundler to have filled in these names.
for (const [name, json] of Object.entries(constants()))
  Object.assign(globalThis, { [name]: JSON.parse(json) });
setUp();
const [project] = positionals;
const bench = new Bench(Number(values.rounds), project ? projectCopier(fromUser(project)) : undefined);
const suites = values.suite ?? readdirSync(join(root, "bench/suites")).map((file) => basename(file, ".ts"));

console.log(
  `Dart ${bench.sdk.version}, Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`,
);
try {
  for (const name of suites) {
    console.log(`\n${name}`);
    await (await import(`./suites/${name}.ts`)).default(bench);
  }
  if (values.json) writeFileSync(fromUser(values.json), JSON.stringify(bench.figures, null, 2));
} finally {
  bench.close();
}
