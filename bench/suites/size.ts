import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { launchChromium, openPage } from "../../test/size/browser.ts";
import { madeUpTarget, manySymbols, savedReport } from "../../test/size/made-up.ts";
import { type Bench, median, seconds } from "../harness.ts";

const SYMBOLS = 200_000;

export default async function size(bench: Bench): Promise<void> {
  await besideTheBuild(bench);
  await withManySymbols(bench);
}

async function besideTheBuild(bench: Bench): Promise<void> {
  const checkout = await bench.checkout();
  const apart = { ...checkout, cacheDir: bench.tempDir() };
  const release = ["release", checkout.entry, "--offline"];
  const report = ["size", checkout.entry, "--offline", "--html", join(bench.tempDir(), "size.html")];
  const { bytes, sections, targets } = JSON.parse((await bench.cli(checkout, [...report, "--json"])).stdout);
  const sums = [sections, targets[0].parts].map((list: { bytes: number }[]) =>
    list.reduce((sum, item) => sum + item.bytes, 0),
  );
  if ([bytes, ...sums].some((sum) => sum !== statSync(targets[0].artifact).size))
    throw new Error("The report does not add up to the file.");
  await bench.cli(apart, release);

  // Each side has its own cache, so that both compile the edit.
  const sides = { ours: () => bench.cli(checkout, report), baseline: () => bench.cli(apart, release) };
  const edited = await bench.paired({ ...sides, prepare: checkout.edit });
  bench.record({
    name: "size --html beyond the build, after an edit",
    value: edited.difference,
    unit: "s",
    limit: 2,
    note: edited.note,
  });
  const same = await bench.paired(sides);
  bench.record({
    name: "size --html beyond the build, with no change",
    value: same.difference,
    unit: "s",
    limit: 2,
    note: same.note,
  });
  bench.record({
    name: "size just after a release (gen_snapshot runs again)",
    value: await seconds(() => bench.cli(apart, report)),
    unit: "s",
  });
}

async function withManySymbols(bench: Bench): Promise<void> {
  const here = { root: bench.tempDir(), cacheDir: bench.tempDir() };
  const diff = (count: number): string[] => {
    for (const seed of [0, 1])
      writeFileSync(
        join(here.root, `${count}-${seed}.json`),
        savedReport(madeUpTarget(manySymbols(count, seed))),
      );
    return ["size", `${count}-1.json`, "--diff", `${count}-0.json`, "--html", `${count}.html`];
  };
  const [small, large] = [diff(SYMBOLS / 10), diff(SYMBOLS)];
  const time = await bench.paired({
    ours: () => bench.cli(here, large),
    baseline: () => bench.cli(here, small),
  });
  bench.record({
    name: "diff and page of 200,000 symbols against 20,000",
    value: time.ratio,
    unit: "x",
    limit: 12,
    note: time.note,
  });
  bench.record({
    name: "diff and page of 200,000 symbols: memory",
    value: await bench.peakMemory(here, large),
    unit: "MB",
  });

  if (!which.sync("chromium", { nothrow: true }))
    return console.log("The page's figures need chromium on PATH.");
  const browser = await launchChromium();
  try {
    const { page } = await openPage(browser, join(here.root, `${SYMBOLS}.html`));
    const actions: Record<string, (round: number) => Promise<unknown>> = {
      open: () => page.reload(),
      zoom: (round) => (round % 2 ? page.keyboard.press("Escape") : page.press(".map > *", "Enter")),
      search: (round) => page.fill("[type=search]", round % 2 ? "ethod" : "method"),
      "sort by name": () => page.press("th.name button", "Enter"),
    };
    for (const [name, action] of Object.entries(actions)) {
      const times: number[] = [];
      for (let round = 0; round < bench.rounds; round++) {
        const untilPainted = async (): Promise<void> => {
          await action(round);
          await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
        };
        times.push(await seconds(untilPainted));
      }
      bench.record({
        name: `page of 200,000 symbols: ${name}`,
        value: median(times),
        unit: "s",
        limit: name === "open" ? 2 : 0.5,
      });
    }
  } finally {
    await browser.close();
  }
}
