export const VERSION = "0.2.0";

/** Increment it when a change in `core/signals/` can change a count. Ledgers are then recounted from transcripts. */
export const CLASSIFIER_VERSION = 1;

/** Increment it when `redact` gains a rule. Stored text is then redacted again. */
export const REDACTION_VERSION = 2;
