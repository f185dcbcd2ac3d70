// Everything that dart-build keeps arrives by a rename. This kills the process just before the n-th one.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

let left = Number(process.env.KILL_AT_RENAME);
const counted =
  (rename) =>
  (...args) => {
    if (left-- === 0) process.kill(process.pid, "SIGKILL");
    return rename(...args);
  };
fs.renameSync = counted(fs.renameSync);
fs.promises.rename = counted(fs.promises.rename);
syncBuiltinESMExports();
