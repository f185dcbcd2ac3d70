import { type Bench, median, seconds } from "../harness.ts";

export default async function targets(bench: Bench): Promise<void> {
  // Only a Mac has the compiler for iOS.
  if (process.platform === "darwin") return;
  const app = await bench.checkout();
  const refusal = (): Promise<unknown> =>
    bench.cli(app, ["release", app.entry, "--target", "ios-arm64"]).then(
      () => Promise.reject(new Error("The iOS build was not refused.")),
      (error) => (error.exitCode === 3 ? undefined : Promise.reject(error)),
    );
  const times: number[] = [];
  for (let round = 0; round < bench.rounds; round++) times.push(await seconds(refusal));
  bench.record({ name: "refusing an iOS build without a Mac", value: median(times), unit: "s", limit: 1 });
}
