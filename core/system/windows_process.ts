// On Windows, `Deno.Command` cannot start a background process. In a compiled binary its child inherits the handles of
// the hook's stdout and stderr, so the agent waits for the child too. `detached` also leaves the child without a
// console, so each program that it starts opens a window. Calling CreateProcessW directly avoids both.
import type { Environment } from "./host.ts";

const CREATE_NEW_PROCESS_GROUP = 0x200;
const CREATE_UNICODE_ENVIRONMENT = 0x400;
/** Gives the process a console without a window, which its children share. */
const CREATE_NO_WINDOW = 0x8000000;

/** The size of STARTUPINFOW on a 64-bit system. */
const STARTUP_INFO_SIZE = 104;

/** Encodes `text` as null-terminated UTF-16. */
function encodeWideString(text: string): Uint16Array<ArrayBuffer> {
  return Uint16Array.from(`${text}\0`.split(""), (unit) => unit.charCodeAt(0));
}

/** Formats `env` as an environment block, which Windows requires to be sorted by upper-case name. */
export function formatEnvironmentBlock(env: Environment): string {
  return Object.keys(env).filter((name) => env[name] !== undefined)
    .sort((a, b) => a.toUpperCase() < b.toUpperCase() ? -1 : 1).map((name) => `${name}=${env[name]}\0`).join("");
}

/** Starts `program` with no inherited handle and no window. `args` must need no quoting. */
export function spawnWithoutHandles(program: string, args: string[], env: Environment, cwd: string): void {
  const { symbols } = Deno.dlopen("kernel32.dll", {
    CreateProcessW: {
      parameters: ["buffer", "buffer", "pointer", "pointer", "i32", "u32", "buffer", "buffer", "buffer", "buffer"],
      result: "i32",
    },
    CloseHandle: { parameters: ["u64"], result: "i32" },
  });
  const startupInfo = new Uint32Array(STARTUP_INFO_SIZE / 4);
  startupInfo[0] = STARTUP_INFO_SIZE;
  // PROCESS_INFORMATION: the process handle, the thread handle, and two 32-bit ids.
  const processInformation = new BigUint64Array(3);
  const inheritHandles = 0;
  const isCreated = symbols.CreateProcessW(
    encodeWideString(program),
    encodeWideString([`"${program}"`, ...args].join(" ")),
    null,
    null,
    inheritHandles,
    CREATE_NEW_PROCESS_GROUP | CREATE_UNICODE_ENVIRONMENT | CREATE_NO_WINDOW,
    encodeWideString(formatEnvironmentBlock(env)),
    encodeWideString(cwd),
    startupInfo,
    processInformation,
  );
  if (!isCreated) throw new Error(`Cannot start ${program} in ${cwd}: CreateProcessW failed`);
  for (const handle of processInformation.subarray(0, 2)) symbols.CloseHandle(handle);
}
