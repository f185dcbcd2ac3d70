import { types } from "node:util";
import { digestOf } from "../../system/digest.ts";
import { isNative } from "./function-text.ts";

/** What an object is made of. */
export type Members = (readonly [key: string, value: unknown])[];

/** Getters are not called: they count as the functions that they are. */
export function propertiesOf(value: object): Members {
  return Reflect.ownKeys(value).flatMap((key): Members => {
    const property = Reflect.getOwnPropertyDescriptor(value, key);
    if (!property) return [];
    if ("value" in property) return [[String(key), property.value]];
    return [
      [`get ${String(key)}`, property.get],
      [`set ${String(key)}`, property.set],
    ];
  });
}

/** For a class of the platform, such as `Map`, or its prototype. A program's own globals are enumerable. */
export function globalName(value: object): string | undefined {
  const owner =
    typeof value === "function" && value !== Function.prototype ? value : ownValue(value, "constructor");
  if (typeof owner !== "function" || (owner !== value && owner.prototype !== value)) return undefined;
  const name = String(ownValue(owner, "name"));
  const isGlobal = Object.getOwnPropertyDescriptor(globalThis, name)?.enumerable === false;
  return isGlobal && Reflect.get(globalThis, name) === owner ? `${name} ${typeof value}` : undefined;
}

export function ownValue(object: object, key: string | symbol): unknown {
  return Reflect.getOwnPropertyDescriptor(object, key)?.value;
}

/** Of the platform's objects that keep their contents outside their properties and the inspector's slots. */
export function contentsOf(value: object): string | undefined {
  if (types.isDate(value)) return String(value.getTime());
  if (types.isRegExp(value) || value instanceof URL || value instanceof URLSearchParams) return String(value);
  if (types.isAnyArrayBuffer(value)) return digestOf(new Uint8Array(value));
  return ArrayBuffer.isView(value)
    ? digestOf(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))
    : undefined;
}

/** Whether instances are made in C++, as a key, an iterator or a database connection is. */
export function hidesState(prototype: object): boolean {
  if (types.isProxy(prototype) || globalName(prototype)) return false;
  return Reflect.ownKeys(prototype).some(
    (key) => key !== "constructor" && isNative(ownValue(prototype, key)),
  );
}
