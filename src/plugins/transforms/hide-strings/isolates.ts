/**
 * Another isolate gets a const collection itself, but only a copy of one that is made at run time. So a program with
 * isolates could tell a hidden collection from the constant, wherever that is passed on.
 */
import type { Library, Reference } from "../../../kernel/index.ts";

const NAMES = new Set(["run", "spawn", "spawnUri", "send", "compute"]);
const SENDERS = /^(dart:isolate#(Isolate|SendPort)\.|package:flutter\/src\/foundation\/.*#compute$)/;

/** Whether this use of a function can take one of the program's objects to another isolate. */
export function isSender(target: Reference, user: Library): boolean {
  // Flutter's framework sends only its own data, and what is given to `compute`.
  return NAMES.has(target.name) && SENDERS.test(String(target)) && !user.uri.startsWith("package:flutter/");
}
