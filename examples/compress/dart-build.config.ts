import { defineConfig } from "dart-build";

// The same as passing --compress. The output is then a library for dartaotruntime.
export default defineConfig({ plugins: ["compress"] });
