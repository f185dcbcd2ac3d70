// Fails or kills the process at the n-th rename to a place under one folder.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname } from "node:path";

const { FAULT, FAULT_AT, FAULT_UNDER } = process.env;
const { renameSync } = fs;
let left = Number(FAULT_AT);
fs.renameSync = (from, to) => {
  if (fs.realpathSync(dirname(to)).startsWith(FAULT_UNDER) && left-- === 0) {
    if (FAULT === "SIGKILL") process.kill(process.pid, FAULT);
    throw Object.assign(new Error(`${FAULT}: rename`), {
      code: FAULT,
      syscall: "rename",
      path: from,
      dest: to,
    });
  }
  renameSync(from, to);
};
syncBuiltinESMExports();
