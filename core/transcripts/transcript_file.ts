import { ignoreNotFound } from "../system/fs.ts";

/** A file at `PATH.zst` is read in place of a missing one at `PATH`, so compressing a transcript changes no cursor. */
export const COMPRESSED_SUFFIX = ".zst";

/** Random access to the uncompressed bytes of a transcript. */
export interface TranscriptFile {
  /** Undefined for a compressed file. */
  size?: number;
  /** Fills `buffer` from `offset`, and returns the number of bytes read, which is lower only at the end of the file. */
  readAt(offset: number, buffer: Uint8Array): number;
  close(): void;
}

let zstd: typeof import("./zstd_file.ts") | undefined;

/** Await it before reading a compressed transcript. Hooks do not, because a running session's file is uncompressed. */
export async function loadDecompressor(): Promise<void> {
  zstd = await import("./zstd_file.ts");
}

export function openTranscriptFile(path: string): TranscriptFile {
  if (path.endsWith(COMPRESSED_SUFFIX)) return openCompressedFile(path);
  try {
    return openPlainFile(path);
  } catch (error) {
    const file = error instanceof Deno.errors.NotFound &&
      ignoreNotFound(() => openCompressedFile(path + COMPRESSED_SUFFIX));
    if (!file) throw error;
    return file;
  }
}

function openCompressedFile(path: string): TranscriptFile {
  const file = openPlainFile(path);
  if (zstd) return { readAt: zstd.createZstdReader(file.readAt, path), close: file.close };
  file.close();
  throw new Error(`Cannot read the transcript ${path}: the decompressor is not loaded`);
}

function openPlainFile(path: string): TranscriptFile {
  const { isFile, size } = Deno.statSync(path);
  if (!isFile) throw new Error(`Cannot read the transcript ${path}: it is not a file`);
  const file = Deno.openSync(path);
  return {
    size,
    readAt(offset, buffer) {
      file.seekSync(offset, Deno.SeekMode.Start);
      let total = 0;
      for (let count; total < buffer.length && (count = file.readSync(buffer.subarray(total)));) total += count;
      return total;
    },
    close: () => file.close(),
  };
}
