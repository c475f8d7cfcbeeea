import { catchError } from "../system/fs.ts";
import { getErrorMessage } from "../util/text.ts";

/** Runs `action` on `path`. If it throws, returns undefined and, unless the file is missing, appends to `errors`. */
export function collectError<T>(errors: string[], path: string, action: () => T): T | undefined {
  return catchError(action, (error) => {
    if (!(error instanceof Deno.errors.NotFound)) errors.push(`${path}: ${getErrorMessage(error)}`);
  });
}
