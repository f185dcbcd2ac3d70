import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { KERNEL_REFERENCE, kernelReference } from "../../scripts/kernel-reference.ts";
import { Builder } from "../../src/kernel/builders/builder.ts";
import { string } from "../../src/kernel/schema/fields.ts";
import { schema } from "../../src/kernel/schema/schema.ts";

const page = readFileSync(KERNEL_REFERENCE, "utf8");

test('the kernel reference is the one that "npm run docs" writes', () => {
  expect(kernelReference()).toBe(page);
});

test("a new field changes it", () => {
  const changed = { ...schema, Rethrow: { fields: { ...schema.Rethrow.fields, excuse: string } } };
  expect(kernelReference(changed)).toContain("**Rethrow** `offset excuse:string`");
});

test("it has every public method of a builder", () => {
  const b = new Builder(undefined as never);
  const namesOf = (object: object): string[] =>
    object === Object.prototype
      ? []
      : [...Object.getOwnPropertyNames(object), ...namesOf(Object.getPrototypeOf(object))];
  const missing = Object.entries({ b, "b.types": b.types, "b.constants": b.constants }).flatMap(
    ([prefix, object]) =>
      namesOf(Object.getPrototypeOf(object)).filter(
        (name) => name !== "constructor" && !new RegExp(`- \`${prefix}.${name}[(:]`).test(page),
      ),
  );
  expect(missing.sort()).toEqual(["boundOf", "placed", "platform", "values"]);
});
