import { type Node, type ParseError, type ParseOptions, parseTree, printParseErrorCode } from "jsonc-parser";

/** Accepts comments and trailing commas. */
export const JSONC_SYNTAX: ParseOptions = { allowTrailingComma: true };

/** Formats `offset` in `text` as `line 3, column 7`. */
export function formatPosition(text: string, offset: number): string {
  const lines = text.slice(0, offset).split("\n");
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

function describeParseError(text: string, { error, offset }: ParseError): string {
  const code = printParseErrorCode(error);
  if (code === "InvalidCommentToken") return "a comment";
  if (text.slice(0, offset).trimEnd().endsWith(",") && /[\]}]/.test(text.charAt(offset))) return "a trailing comma";
  return code.replace(/\B[A-Z]/g, " $&").toLowerCase();
}

/** Returns the syntax tree of `text`, or undefined if it has no value. Throws the first error, naming `path`. */
export function parseJsonTree(text: string, path: string, options: ParseOptions): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text.replace(/^\uFEFF/, " "), errors, { allowEmptyContent: true, ...options });
  const [error] = errors;
  if (!error) return tree;
  throw new SyntaxError(
    `Cannot parse ${path}: ${describeParseError(text, error)} at ${formatPosition(text, error.offset)}`,
  );
}
