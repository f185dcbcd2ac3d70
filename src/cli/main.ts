#!/usr/bin/env node
declare const DART_BUILD_VERSION: string;

const args = process.argv.slice(2);
// Answered before anything else is loaded.
if (args.length === 1 && args[0] === "--version") process.stdout.write(`${DART_BUILD_VERSION}\n`);
else
  process
    .getBuiltinModule("module")
    .createRequire(import.meta.url)("./launcher.cjs")
    .launch(args);

export {};
