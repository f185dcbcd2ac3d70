import { defineConfig } from "dart-build";

// What `npm start` builds.
export default defineConfig({
  entry: "examples/route-planner/app/bin/route_planner.dart",
  out: "build/example",
  offline: true,
});
