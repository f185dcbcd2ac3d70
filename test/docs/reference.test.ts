import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { Command } from "commander";
import { expect, test } from "vitest";
import { root } from "../../scripts/constants.ts";
import { commands } from "../../src/cli/commands.ts";
import { ConfigSchema } from "../../src/config/schema.ts";
import { registry } from "../../src/plugins/registry.ts";
import { filesUnder } from "../support/programs.ts";

const read = (path: string) => readFileSync(path, "utf8");
const textOf = (folder: string) => filesUnder(join(root, folder)).map(read).join("\n");
const pages = [
  join(root, "README.md"),
  ...filesUnder(join(root, "docs")).filter((path) => path.endsWith(".md")),
];
const captured = (text: string, pattern: RegExp) => [
  ...new Set([...text.matchAll(pattern)].map(([, it]) => it)),
];

test("every diagnostic code is documented, and every documented one exists", () => {
  const source = textOf("src");
  const firstCells = captured(textOf("docs/diagnostics"), /^\| (`.*?`) +\|/gm).join();
  const documented = captured(firstCells, /`([a-z-]+)`/g);
  const used = captured(source, /\bcode(?::| =) "([a-z-]+)"/g);
  expect(used.length).toBeGreaterThan(100);
  expect(used.filter((code) => !documented.includes(code))).toEqual([]);
  expect(documented.filter((code) => !source.includes(`"${code}"`))).toEqual([]);
});

test("every flag, config key and built-in plugin is documented", async () => {
  const program = new Command().enablePositionalOptions();
  for (const load of new Set(Object.values(commands))) (await load()).register(program);
  const flagsOf = (command: Command) => [
    ...command.options.map(({ long }) => long),
    ...command.commands.flatMap(flagsOf),
  ];
  const manual = pages.map(read).join("\n");
  expect(flagsOf(program).filter((flag) => !manual.includes(flag))).toEqual([]);

  const config = read(join(root, "docs/config.md"));
  const names = [
    ...Object.keys(ConfigSchema.shape),
    ...Object.keys(registry.configKeys),
    ...Object.keys(registry.plugins),
  ];
  expect(names.filter((name) => !config.includes(`\`${name}\``))).toEqual([]);
});

test("every link between pages leads somewhere", () => {
  const anchorsOf = (page: string) =>
    captured(read(page), /^#+ (.*)/gm).map((title) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap((page) =>
    captured(read(page), /\]\((?!https?:)([^)\s]+)\)/g).flatMap((link) => {
      const [path, anchor] = link.split("#");
      const target = path ? join(dirname(page), path) : page;
      const found = existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
      return found ? [] : [`${relative(root, page)}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});

test("every warning is listed with the reason why the result may be fine", () => {
  const listed = captured(read(join(root, "docs/diagnostics/warnings.md")), /`([a-z-]+)`(?=.*\|.*\|)/g);
  // A diagnostic names its code shortly before its severity.
  const raised = captured(textOf("src"), /\bcode: "([a-z-]+)",(?:(?!code:)[^;]){0,200}"warning"/g);
  const rows = textOf("docs/diagnostics")
    .split("\n")
    .filter((row) => /^\| `.*\|.*\bwarning\b/i.test(row));
  const unlisted = rows.filter((row) => !listed.some((code) => row.split("|")[1].includes(`\`${code}\``)));
  expect(raised.length).toBeGreaterThan(25);
  expect([raised.filter((code) => !listed.includes(code)), unlisted]).toEqual([[], []]);
});
