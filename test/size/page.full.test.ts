import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { built, cli } from "../support/cli.ts";
import { copyExample } from "../support/example.ts";
import { tempDir } from "../support/files.ts";
import { has } from "../support/needs.ts";
import { launchChromium, openPage } from "./browser.ts";
import { AWKWARD_NAMES, madeUpTarget, manySymbols, part, savedReport } from "./made-up.ts";

const names = (page: Page) => page.locator("tbody button").allTextContents();
const crumbs = (page: Page) => page.getByRole("navigation").locator("> *").allTextContents();
const focused = (page: Page) => page.locator(":focus").getAttribute("aria-label");
const cells = (page: Page) => page.getByRole("group", { name: "Treemap" }).getByRole("button");
const sortBy = (page: Page, title: string) =>
  page.locator("th").getByRole("button", { name: title }).press("Enter");

/** The page of saved reports: one, or one and an earlier one. */
async function pageOf(report: string, earlier?: string) {
  const dir = tempDir({ "new.json": report, "old.json": earlier ?? "" });
  const { exitCode } = await cli(dir, [
    "size",
    "new.json",
    "--html",
    "size.html",
    ...(earlier ? ["--diff", "old.json"] : []),
  ]);
  expect(exitCode).toBe(0);
  return join(dir, "size.html");
}

describe.runIf(has("chromium"))("the page", () => {
  let browser: Browser;
  let example: string;
  const opened: Awaited<ReturnType<typeof openPage>>[] = [];
  async function open(file: string, colorScheme?: "dark" | "light") {
    opened.push(await openPage(browser, file, colorScheme));
    return opened.at(-1).page;
  }

  beforeAll(async () => {
    const app = copyExample();
    example = join(app, "size.html");
    await built(app, ["size", "--offline", "--html", example]);
    browser = await launchChromium();
  });
  afterEach(async () => {
    for (const { page, problems } of opened.splice(0)) {
      await page.close();
      expect(problems).toEqual([]);
    }
  });
  afterAll(() => browser?.close());

  test("shows the sections and the compression trade-off", async () => {
    const page = await open(example);
    expect(await page.title()).toBe("Size of route_planner");
    expect(await page.getByRole("region", { name: "Sections" }).innerText()).toMatch(
      /instructions\s+[\d.]+ kB/,
    );
    expect(await page.getByRole("region", { name: "Compression" }).innerText()).toMatch(
      /on disk\s+zipped\s+start-up\s+none(\s+[\d.]+ MB){2}\s+fast(\s+≈ [\d.]+ MB){2}\s+\+\d+ ms\s+small[\s\S]* would stay in memory/,
    );
    expect(await page.locator("main > :last-child").innerText()).toMatch(
      /^What would shrink it[\s\S]*--compression small: Saves about .* zipped/i,
    );
    expect(await names(page)).not.toContain("runtime");
    await page.getByLabel("Code and assets only").uncheck();
    expect((await names(page))[0]).toBe("runtime");
    expect(await page.locator(".detail").innerText()).toContain("100.0% of the total");
  });

  test("gives each part an area in proportion, and zooms where it is clicked", async () => {
    const inside = [part("member", "large", 4000), part("member", "small", 2000)];
    const page = await open(
      await pageOf(savedReport(madeUpTarget([part("package", "package:a", inside)], { "b.png": 2000 }))),
    );
    const [a, b] = [await cells(page).nth(0).boundingBox(), await cells(page).nth(1).boundingBox()];
    expect((a.width * a.height) / (b.width * b.height)).toBeCloseTo(3, 1);
    await page.locator(".map").getByText("small").click();
    expect([await crumbs(page), await names(page)]).toEqual([
      ["Code and assets", "package:a"],
      ["large", "small"],
    ]);
    await page.getByRole("navigation").getByRole("button").click();
    expect(await names(page)).toEqual(["package:a", "assets"]);
  });

  test("works by keyboard", async () => {
    const page = await open(example);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("Tab", "Tab", "Tab");
    expect(await focused(page)).toMatch(/^dart:core, /);
    await press("ArrowRight");
    const [neighbour] = (await focused(page)).split(", ");
    expect(neighbour).not.toBe("dart:core");
    await press("Enter");
    expect(await crumbs(page)).toEqual(["Code and assets", neighbour]);
    await press("Escape");
    expect([await crumbs(page), await focused(page)]).toEqual([
      ["Code and assets"],
      expect.stringContaining(neighbour),
    ]);

    await press("/");
    await page.keyboard.type("Railway.plan");
    await press("Enter", "Enter");
    expect(await crumbs(page)).toEqual(["Code and assets", "package:route_planner", "railway", "Railway"]);
    expect(await focused(page)).toMatch(/^plan/);
  });

  test("searches, and fades the rest of the map", async () => {
    const page = await open(example);
    await page.getByRole("searchbox").fill("route_planner <ANONYMOUS");
    const found = await names(page);
    expect(found).toContain("main.<anonymous closure>");
    expect(found.filter((name) => !name.endsWith("<anonymous closure>"))).toEqual([]);
    expect(await page.locator(".map > :not(.faded)").getAttribute("aria-label")).toMatch(
      /^package:route_planner/,
    );
    await page.getByRole("searchbox").fill("qqq");
    expect([await names(page), await page.getByRole("status").innerText()]).toEqual([
      [],
      expect.stringMatching(/^0 found/),
    ]);
  });

  test("sorts the table both ways", async () => {
    const page = await open(example);
    const bySize = await names(page);
    await sortBy(page, "Name");
    expect(await names(page)).toEqual(
      bySize.toSorted((a, b) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1)),
    );
    await sortBy(page, "Size");
    await sortBy(page, "Size");
    expect((await names(page)).at(-1)).toBe(bySize[0]);
    expect(await page.locator("th[aria-sort=ascending]").innerText()).toBe("Size");
  });

  test.each(["light", "dark"] as const)("has legible text in %s", async (scheme) => {
    const page = await open(example, scheme);
    const { background, worst } = await page.evaluate(() => {
      const canvas = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
      const luminance = (color: string) => {
        canvas.fillStyle = color;
        canvas.fillRect(0, 0, 1, 1);
        const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
          (value) => ((value / 255 + 0.055) / 1.055) ** 2.4,
        );
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
      };
      const behind = (element: Element) =>
        luminance(getComputedStyle(element.closest(".cell, .card, body")).backgroundColor);
      const contrasts = [...document.querySelectorAll("span, small, b, td, h2, p, button")].map((element) => {
        const ratio = luminance(getComputedStyle(element).color) / behind(element);
        return Math.max(ratio, 1 / ratio);
      });
      return { background: behind(document.body), worst: Math.min(...contrasts) };
    });
    expect(background > 0.5).toBe(scheme === "light");
    expect(worst).toBeGreaterThan(4.5);
  });

  test("keeps awkward names as text", async () => {
    const files = Object.fromEntries([...AWKWARD_NAMES, "</script><b>.png"].map((name) => [name, 50]));
    const report = {
      ...JSON.parse(savedReport(madeUpTarget([], files, "<i>"))),
      name: "</title><img src=x>",
    };
    const page = await open(await pageOf(JSON.stringify(report)));
    await page.getByLabel("List").selectOption("Files");
    expect(await names(page)).toEqual(
      expect.arrayContaining([...AWKWARD_NAMES.slice(0, 3), "</script><b>.png", "__proto__"]),
    );
    expect([await page.title(), await page.locator("img").count()]).toEqual([
      "Size of </title><img src=x>",
      0,
    ]);
  });

  test("shows a diff, with what is gone, for each target", async () => {
    const packages = (sizes) =>
      Object.entries(sizes).map(([name, bytes]) => part("package", `package:${name}`, bytes));
    const ios = madeUpTarget(packages({ apple: 10 }), {}, "ios-arm64");
    const page = await open(
      await pageOf(
        savedReport(madeUpTarget(packages({ big: 9000, added: 3000, trimmed: 900 })), ios),
        savedReport(madeUpTarget(packages({ big: 9000, removed: 2000, trimmed: 1000 }))),
      ),
    );
    expect(await names(page)).toEqual(["package:added", "package:removed", "package:trimmed", "package:big"]);
    expect(await page.locator("td:is(.grew, .shrank)").allTextContents()).toEqual([
      "+3 kBnew",
      "-2 kBgone",
      "-100 B-10.0%",
    ]);
    expect(await page.getByRole("region", { name: "Total" }).innerText()).toContain("+900 B (+7.5%)");
    await page.getByLabel("Target").selectOption("ios-arm64");
    expect([await names(page), await page.locator("th.change").count()]).toEqual([["package:apple"], 0]);
    expect(await page.getByRole("note").innerText()).toContain(
      "the earlier report does not have this target",
    );
  });

  test("shows no change for drift, and none without a comparison", async () => {
    const report = (drift: number, edited: number) => {
      const members = Array.from({ length: 3000 }, (_, at) => part("member", `m${at}`, 100 + drift));
      return savedReport(
        madeUpTarget([
          part("package", "package:same", members),
          part("package", "package:edited", [part("member", "f", edited)]),
        ]),
      );
    };
    const page = await open(await pageOf(report(2, 116), report(0, 100)));
    expect(await page.locator("td.change").allTextContents()).toEqual(["+16 B+16.0%", "0 B"]);

    const alone = await open(
      await pageOf(
        savedReport(
          madeUpTarget([
            part("member", "large", 1e6),
            ...Array.from({ length: 300 }, (_, at) => part("member", `m${at}`, 10)),
          ]),
        ),
      ),
    );
    await cells(alone).last().click();
    expect([(await crumbs(alone))[1], await alone.locator(".grew").count()]).toEqual([
      expect.stringMatching(/smaller/),
      0,
    ]);
  });

  test("names the flag for whole icon fonts, and says whose start-up it gives", async () => {
    const assets = { "fonts/MaterialIcons-Regular.otf": 1_645_000 };
    const text = await (
      await open(await pageOf(savedReport(madeUpTarget([part("member", "f", 900)], assets))))
    )
      .locator("main")
      .innerText();
    expect(text).toMatch(/Start-up times are a server's[\s\S]*--tree-shake-icons: Saves about 1.65 MB/);
    expect(text).not.toContain("large assets");
  });

  test("says why a comparison with a built file has no columns for the change", async () => {
    const size = madeUpTarget([part("package", "package:a", 800)]);
    const parts = size.sections.map((section) => ({ ...section, kind: "section" }));
    const page = await open(
      await pageOf(savedReport(size), savedReport({ ...size, profiled: false, parts })),
    );
    expect([await page.locator("th.change").count(), await page.getByRole("note").innerText()]).toEqual([
      0,
      expect.stringContaining("the earlier report is of a built file"),
    ]);
  });

  describe("of a shop, compared", () => {
    const LONG = "package:a_package_with_a_rather_long_name_that_has_no_place_to_break";
    const members = (sizes) => Object.entries(sizes).map(([name, bytes]) => part("member", name, bytes));
    const many = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));
    const ui = (extra) =>
      part("package", "package:ui", [
        part("library", "package:ui/ui.dart", [
          ...many(120, (index) => part("class", `Page${index}State`, members({ build: 3000 + index }))),
          part("class", "State", members({ state: 40, dispose: 30 })),
          ...members({ speck: 1, ...extra }),
        ]),
      ]);
    const small = many(14, (index) =>
      part("package", `package:${String.fromCharCode(97 + index)}_tool`, 4000),
    );
    const assets = { "assets/my images/logo.png": 700, "packages/ui/icons/bag.svg": 100 };
    let shop: string;
    beforeAll(async () => {
      const legacy = part("package", "package:legacy", members({ run: 6000, walk: 2000 }));
      shop = await pageOf(
        savedReport(
          madeUpTarget([ui({}), part("package", LONG, 5000), ...small], assets),
          madeUpTarget([ui({})], {}, "ios-arm64"),
        ),
        savedReport(madeUpTarget([ui({ dropped: 500 }), legacy, ...small], assets)),
      );
    });
    const detail = (page: Page) => page.locator(".detail > :not(.keys, .place)").allTextContents();
    const openRow = (page: Page, name: string) =>
      page.locator("tbody").getByRole("button", { name, exact: true }).click();

    test.each([390, 768])("shows a row's name, size and change together at %i pixels", async (width) => {
      const page = await open(shop);
      await page.setViewportSize({ width, height: 800 });
      const row = page.locator("tr", { hasText: LONG });
      for (const cell of [".name button", ".size", ".change"]) {
        const box = await row.locator(cell).boundingBox();
        expect([box.x >= 0, box.width > 40, box.x + box.width <= width]).toEqual([true, true, true]);
      }
      await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    });

    test("adds up only the matches that the list shows", async () => {
      const page = await open(shop);
      const status = async (list: string) => {
        await page.getByLabel("List").selectOption(list);
        return page.getByRole("status").innerText();
      };
      await page.getByRole("searchbox").fill("state");
      expect([await status("Files"), await status("Functions and fields"), await status("Classes")]).toEqual([
        "0 found.",
        "1 found. All matches take 40 B.",
        "121 found. All matches take 367 kB.",
      ]);
    });

    test("finds an asset by the path that the table shows", async () => {
      const page = await open(shop);
      await page.getByLabel("List").selectOption("Files");
      const paths = await names(page);
      expect(paths).toEqual(["assets/my images/logo.png", "icons/bag.svg"]);
      await page.getByLabel("List").selectOption("Contents");
      for (const path of paths) {
        await page.getByRole("searchbox").fill(path);
        expect(await names(page)).toEqual([path]);
      }
    });

    test("puts an exact match first, until the user sorts", async () => {
      const page = await open(shop);
      await page.getByRole("searchbox").fill("State");
      expect((await names(page)).slice(0, 3)).toEqual(["State", "State.state", "Page119State"]);
      await sortBy(page, "Size");
      expect((await names(page))[0]).toBe("Page119State");
    });

    test.each([
      ["speck", ["speck", "1 B, <0.1% of the total"]],
      ["dropped", ["dropped", "gone", "-500 B"]],
    ])("describes the row %s when it is opened, although it has no cell", async (name, expected) => {
      const page = await open(shop);
      await page.getByRole("searchbox").fill(name);
      await openRow(page, name);
      // The map scrolls under the mouse, and is drawn again when its size changes.
      await page.setViewportSize({ width: 1200, height: 900 });
      await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 200))));
      expect([await detail(page), await page.locator(".map:focus-within").count()]).toEqual([expected, 1]);
      await page.keyboard.press("ArrowLeft");
      expect(await page.locator(".map > :focus").count()).toBe(1);
    });

    test("draws a removed package as it was, and keeps the focus", async () => {
      const page = await open(shop);
      await openRow(page, "package:legacy");
      expect([await cells(page).allTextContents(), await focused(page), await detail(page)]).toEqual([
        ["run-6 kB", "walk-2 kB"],
        expect.stringMatching(/^run/),
        ["package:legacy", "gone", "-8 kB"],
      ]);
    });

    test("sorts the change by magnitude, then by sign both ways", async () => {
      const page = await open(shop);
      const ends = async () => [
        (await names(page))[0],
        await page.locator("th.change").getAttribute("aria-sort"),
      ];
      expect(await ends()).toEqual(["package:legacy", "other"]);
      await sortBy(page, "Change");
      expect([await ends(), (await names(page)).at(-1)]).toEqual([[LONG, "descending"], "package:legacy"]);
      await sortBy(page, "Change");
      expect([await ends(), (await names(page))[1]]).toEqual([["package:legacy", "ascending"], "package:ui"]);
    });

    test("zooms out with Back, and keeps the zoom and the target through a reload", async () => {
      const page = await open(shop);
      await openRow(page, "package:ui");
      await openRow(page, "package:ui/ui.dart");
      await page.reload();
      expect(await crumbs(page)).toEqual(["Code and assets", "package:ui", "ui"]);
      await page.goBack();
      await expect.poll(() => crumbs(page)).toEqual(["Code and assets", "package:ui"]);
      await page.goBack();
      await expect.poll(() => crumbs(page)).toEqual(["Code and assets"]);

      await page.getByLabel("Target").selectOption("ios-arm64");
      await page.getByLabel("Code and assets only").uncheck();
      await page.reload();
      expect([await page.getByLabel("Target").inputValue(), await crumbs(page)]).toEqual([
        "ios-arm64",
        ["Everything"],
      ]);
    });

    test("shows the contents of a row that is opened in a list of its kind", async () => {
      const page = await open(shop);
      await page.getByLabel("List").selectOption("Classes");
      await openRow(page, "Page119State");
      expect(await names(page)).toEqual(["Page119State.build"]);
      await page.goBack();
      await expect.poll(() => page.getByLabel("List").inputValue()).toBe("Classes");
    });

    test("keeps the first match and the breadcrumb on a small screen", async () => {
      const page = await open(shop);
      await page.setViewportSize({ width: 1000, height: 600 });
      await page.getByRole("searchbox").fill("State");
      const onScreen = async (selector: string) => {
        const { y, height } = await page.locator(selector).first().boundingBox();
        return y >= 0 && y + height <= 600;
      };
      expect([await onScreen("tbody tr"), await onScreen("nav")]).toEqual([true, true]);
      await openRow(page, "Page60State");
      expect(await onScreen("nav")).toBe(true);
    });

    test("keeps the selection, the search and the order in a link", async () => {
      const page = await open(shop);
      await page.getByRole("searchbox").fill("build");
      await sortBy(page, "Name");
      await openRow(page, "Page10State.build");
      const state = async () => [
        await names(page),
        await detail(page),
        await page.getByRole("searchbox").inputValue(),
      ];
      const before = await state();
      await page.reload();
      expect([await state(), before[1][0]]).toEqual([before, "Page10State.build"]);
    });

    test("labels small cells so that they differ", async () => {
      const page = await open(shop);
      const labels = await cells(page).filter({ hasText: "_tool" }).locator("span").allTextContents();
      expect(labels.toSorted()).toEqual(small.map(({ name }) => name.replace("package:", "")));
    });
  });

  test("draws only what can be seen of 200,000 symbols, and reaches each", async () => {
    const flat = Array.from({ length: 5000 }, (_, index) => part("member", `flat${index}`, 5000 + index));
    const page = await open(
      await pageOf(
        savedReport(madeUpTarget([...manySymbols(195_000), part("package", "package:flat", flat)])),
      ),
    );
    await page.getByLabel("List").selectOption("Functions and fields");
    expect(await page.getByRole("status").innerText()).toMatch(/^200,000 /);
    expect(await page.locator("*").count()).toBeLessThan(6000);
    await page.getByRole("button", { name: "Show more" }).click();
    expect(await names(page)).toHaveLength(200);

    await page.getByRole("searchbox").fill("method123456");
    expect(await names(page)).toEqual(["Class123450.method123456"]);

    // Parts that are too small to draw are gathered in a cell, which opens too.
    await page.getByRole("searchbox").fill("");
    await cells(page).first().press("Enter");
    await cells(page).last().press("Enter");
    expect(await crumbs(page)).toEqual([
      "Code and assets",
      "package:flat",
      expect.stringMatching(/^[\d,]+ smaller$/),
    ]);
    const zoom = await crumbs(page);
    await page.reload();
    expect(await crumbs(page)).toEqual(zoom);
  });
});
