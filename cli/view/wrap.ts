/** Wraps each line of `text` at spaces to `width` characters. A continuation starts with `indent`; no word is split. */
export function wrapText(text: string, width: number, indent = ""): string {
  return text.split("\n").flatMap((paragraph) => {
    const lines: string[] = [];
    // A code span is one word, so that a command can be copied.
    for (const word of paragraph.match(/ *(?:`[^`]*`|\S)+/g) ?? [""]) {
      const line = lines.pop();
      if (line === undefined) lines.push(word);
      else if (line.length + word.length <= width) lines.push(line + word);
      else lines.push(line, indent + word.trimStart());
    }
    return lines;
  }).join("\n");
}
