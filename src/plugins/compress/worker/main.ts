import { parentPort, workerData } from "node:worker_threads";
import { writePayload } from "../../../snapshot/index.ts";

parentPort?.postMessage(await writePayload(workerData, "small"));
