// A cursor's fingerprint is a hash of the file's first bytes and of those before its offset.
import type { Cursor } from "../agent/transcript_source.ts";
import { hashText } from "../util/hash.ts";
import type { TranscriptFile } from "./transcript_file.ts";

/** Rows end in several hundred identical bytes, so `tail` must be long enough to include a row's id or timestamp. */
const FINGERPRINT_BYTES = { head: 1024, tail: 4096 };
/** The sizes in the fingerprints that Debrief 0.1.0 stored. */
const LEGACY_FINGERPRINT_BYTES = { head: 128, tail: 128 };

export function computeFingerprint(file: TranscriptFile, offset: number): number {
  return hashText(new TextDecoder().decode(readFingerprintBytes(file, offset, FINGERPRINT_BYTES)));
}

/** Returns false if `file` was truncated or replaced after `cursor` was stored. */
export function matchesFingerprint(file: TranscriptFile, { offset, fingerprint }: Cursor): boolean {
  return !offset || fingerprint === computeFingerprint(file, offset) ||
    fingerprint === hashText(readFingerprintBytes(file, offset, LEGACY_FINGERPRINT_BYTES).join());
}

function readFingerprintBytes(
  file: TranscriptFile,
  offset: number,
  { head, tail }: typeof FINGERPRINT_BYTES,
): Uint8Array {
  const [headLength, tailLength] = [Math.min(head, offset), Math.min(tail, offset)];
  const bytes = new Uint8Array(headLength + tailLength);
  file.readAt(0, bytes.subarray(0, headLength));
  file.readAt(offset - tailLength, bytes.subarray(headLength));
  return bytes;
}
