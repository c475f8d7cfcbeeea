import type { Host } from "../system/host.ts";
import { isLoopback, type SyncConfig } from "./config.ts";

const FETCH_VARIABLE_PATTERN = /^((https?|all|no)_proxy|DENO_CERT|DENO_TLS_CA_STORE|SSL_CERT_(FILE|DIR))$/i;

/**
 * Configures the proxy and trusted certificates. `fetch` reads both from the process environment on its first call, and
 * older runtimes have no other API for them.
 */
export function prepareNetwork(host: Host, { url, ca_file }: SyncConfig): void {
  for (const name of Object.keys(Deno.env.toObject()).filter((name) => FETCH_VARIABLE_PATTERN.test(name))) {
    // A variable missing from `host.env` was set by a repository. A proxy would send loopback HTTP off this machine.
    if (host.env[name] === undefined || /proxy/i.test(name) && isLoopback(url)) Deno.env.delete(name);
  }
  if (isLoopback(url)) Deno.env.set("NO_PROXY", "*");
  Deno.env.set("DENO_TLS_CA_STORE", host.env.DENO_TLS_CA_STORE ?? "mozilla,system");
  if (ca_file) Deno.env.set("DENO_CERT", ca_file);
}
