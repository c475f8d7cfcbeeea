// On Windows, npm installs an agent as a `.cmd` shim, whose arguments pass through cmd.exe.

/** cmd.exe accepts 8,191 characters, some of which the path of the shim and the other arguments need. */
const MAX_ESCAPED_LENGTH = 7700;

/**
 * Returns the prose `text` as an argument for `program`. For a batch file, Deno escapes `"` and `%`. If the escapes
 * exceed the limit of cmd.exe, both characters are replaced by their fullwidth forms.
 */
export function fitTextArgument(program: string, text: string): string {
  const escapedLength = text.replaceAll('"', '""').replaceAll("%", "%%cd:~,%").length;
  if (!/\.(cmd|bat)$/i.test(program) || escapedLength <= MAX_ESCAPED_LENGTH) return text;
  return text.replaceAll('"', "＂").replaceAll("%", "％");
}
