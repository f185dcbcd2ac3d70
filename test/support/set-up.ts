import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { root } from "../../scripts/constants.ts";

/** Tests run the bundled CLI, as users do. */
export default function setUp() {
  execFileSync(
    process.execPath,
    [join(root, "node_modules/jiti/lib/jiti-cli.mjs"), join(root, "scripts/bundle.ts")],
    { stdio: "inherit" },
  );
}
