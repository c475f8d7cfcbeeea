import { Decompress } from "fzstd";
import { getErrorMessage } from "../util/text.ts";

type ReadAt = (offset: number, buffer: Uint8Array) => number;

const INPUT_CHUNK_BYTES = 4 << 10;
/** A fingerprint reads the file's first bytes and those just before the cursor, so this many of each stay in memory. */
const RETAINED_BYTES = 4 << 10;

/**
 * Returns a reader of the decompressed bytes of `readCompressed`. It holds only the blocks around the latest read, so
 * reading at a much lower offset decompresses again from the start. `path` is for error messages.
 */
export function createZstdReader(readCompressed: ReadAt, path: string): ReadAt {
  let head: Uint8Array = new Uint8Array();
  let blocks: { offset: number; bytes: Uint8Array }[] = [];
  let [inputOffset, outputOffset, retainedOffset] = [0, 0, Infinity];
  let decompressor: Decompress | undefined;

  function addBlock(bytes: Uint8Array): void {
    if (!outputOffset) head = bytes.slice(0, RETAINED_BYTES);
    if (outputOffset + bytes.length > retainedOffset) blocks.push({ offset: outputOffset, bytes });
    outputOffset += bytes.length;
  }

  function decompressUntil(endOffset: number): void {
    while (decompressor && outputOffset < endOffset) {
      const input = new Uint8Array(INPUT_CHUNK_BYTES);
      const byteCount = readCompressed(inputOffset, input);
      const isLast = byteCount < input.length;
      inputOffset += byteCount;
      try {
        if (inputOffset) decompressor.push(input.subarray(0, byteCount), isLast);
      } catch (cause) {
        throw new Error(`Cannot decompress ${path}: ${getErrorMessage(cause)}`, { cause });
      }
      if (isLast) decompressor = undefined;
    }
  }

  return (offset, buffer) => {
    const endOffset = offset + buffer.length;
    if (endOffset <= head.length) {
      buffer.set(head.subarray(offset, endOffset));
      return buffer.length;
    }
    if (offset < retainedOffset) {
      [blocks, inputOffset, outputOffset, retainedOffset] = [[], 0, 0, 0];
      decompressor = new Decompress(addBlock);
    }
    retainedOffset = Math.max(retainedOffset, offset - RETAINED_BYTES);
    blocks = blocks.filter((block) => block.offset + block.bytes.length > retainedOffset);
    decompressUntil(endOffset);
    for (const block of blocks) {
      const shift = block.offset - offset;
      if (shift < buffer.length) {
        buffer.set(block.bytes.subarray(Math.max(0, -shift), buffer.length - shift), Math.max(0, shift));
      }
    }
    return Math.max(0, Math.min(outputOffset, endOffset) - offset);
  };
}
