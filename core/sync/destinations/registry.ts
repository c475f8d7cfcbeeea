import type { SyncConfig } from "../config.ts";
import type { Destination } from "../destination.ts";
import { codemie } from "./codemie.ts";
import { otlp } from "./otlp.ts";

export const DESTINATIONS: Record<SyncConfig["destination"], Destination> = { otlp, codemie };
