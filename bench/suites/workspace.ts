import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { root } from "../../scripts/constants.ts";
import { startCacheServer } from "../cache-server.ts";
import { type Bench, cliPath, median, seconds } from "../harness.ts";
import { generateProgram } from "../program.ts";

const MEMBERS = ["a", "b", "c", "d", "e"];
const SUITES_EACH = 8;
const LINES = 100_000;
const SHARED = ["shared", "catalog", "orders", "billing", "reports"];
/** The real runner's default, which the stand-in must be told. */
const STOCK_CONCURRENCY = `--concurrency=${Math.max(1, availableParallelism() >> 1)}`;

/** Five members with 40 suites, on the tests' stand-in for the runner. Each suite runs the same 100,000 lines of dependencies. */
export default async function workspace(bench: Bench): Promise<void> {
  const template = bench.tempDir();
  generateProgram(template, LINES);
  cpSync(join(root, "test/testing/package"), join(template, "test"), { recursive: true });
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(template, "workspace", path)), { recursive: true });
    writeFileSync(join(template, "workspace", path), text);
  };
  const pubspec = (name: string): string => `name: ${name}\nenvironment:\n  sdk: ^3.6.0\n`;
  const uses = (names: readonly string[]): string =>
    names.map((name) => `${name}: {path: ../../${name}}`).join(", ");
  write("pubspec.yaml", `${pubspec("root")}workspace: [${MEMBERS.join()}]\n`);
  const features = SHARED.slice(1);
  for (const name of MEMBERS) {
    const dependencies = `dependencies: {${uses(features)}}\ndev_dependencies: {${uses(["test"])}}\n`;
    write(`${name}/pubspec.yaml`, `${pubspec(name)}resolution: workspace\n${dependencies}`);
    for (let index = 0; index < SUITES_EACH; index++) {
      const imports = ["test", ...features]
        .map((each) => `import 'package:${each}/${each}.dart';\n`)
        .join("");
      const calls = features.map((each) => `await ${each}([], ${index});`).join(" ");
      write(
        `${name}/test/suite_${index}_test.dart`,
        `${imports}void main() => test('it', () async { ${calls} });\n`,
      );
    }
  }
  const checkout = async (): Promise<string> => {
    const dir = bench.tempDir();
    cpSync(template, dir, { recursive: true });
    await bench.dart(join(dir, "workspace"), ["pub", "get", "--offline"]);
    return join(dir, "workspace");
  };
  const ours = (cwd: string, args: readonly string[]): Promise<unknown> =>
    execa(process.execPath, [cliPath, "test", ...args], {
      cwd,
      env: { ...bench.env(bench.tempDir()), DART_BUILD_REMOTE_CACHE_UPLOAD: "true" },
    });

  const server = await startCacheServer();
  const shared = ["--affected", "--remote-cache", server.url];
  await ours(await checkout(), shared);
  const rounds: { stock: number; cold: number; warm: number }[] = [];
  for (let round = 1; round <= Math.min(bench.rounds, 3); round++) {
    const [first, second, third] = [await checkout(), await checkout(), await checkout()];
    rounds.push({
      stock: await seconds(async () => {
        for (const name of MEMBERS) await bench.dart(join(first, name), ["test", STOCK_CONCURRENCY]);
      }),
      cold: await seconds(() => ours(second, [])),
      warm: await seconds(() => ours(third, shared)),
    });
  }
  server.close();
  const record = (name: string, which: "cold" | "warm", limit: number): void => {
    const [time, stock] = [which, "stock" as const].map((key) =>
      median(rounds.map((each) => each[key])).toFixed(2),
    );
    const value = median(rounds.map((each) => each[which] / each.stock));
    bench.record({ name, value, unit: "x", limit, note: `${time} s against ${stock} s` });
  };
  record("a workspace's 40 suites, cold", "cold", 0.6);
  record("the same in another checkout, with a warm remote cache", "warm", 0.1);
}
