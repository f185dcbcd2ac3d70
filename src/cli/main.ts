#!/usr/bin/env node
declare const DART_BUILD_VERSION: string;

// Answered before anything else is loaded.
if (process.argv.length === 3 && process.argv[2] === "--version")
  process.stdout.write(`${DART_BUILD_VERSION}\n`);
else await (await import("./program.ts")).main(process.argv.slice(2));

export {};
