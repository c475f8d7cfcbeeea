import type { ManagedFile } from "../agent/installer.ts";
import type { PreviousInstall } from "../projects/receipts.ts";
import { appendChecksum, hasValidChecksum } from "../util/checksum.ts";
import { createJsonEditor, type JsonEditor, type JsonPath } from "../util/json_editor.ts";
import { normalizeLineEndings } from "../util/text.ts";

/** Creates a file that Debrief manages entirely, until an edit invalidates its checksum. */
export function createManagedFile(path: string, content: string, syntax?: "script"): ManagedFile {
  const expectedText = appendChecksum(content, syntax);
  return {
    path,
    install(text) {
      if (text === undefined) return expectedText;
      if (normalizeLineEndings(text) === expectedText) return text;
      return hasValidChecksum(text) ? expectedText : undefined;
    },
    remove: (text) => hasValidChecksum(text) ? undefined : text,
  };
}

/** Manages entries in a user's JSON file. `edit` adds them, or removes them if its `target` is undefined. */
export function createManagedJsonEntries<Target>(
  path: string,
  target: Target,
  edit: (
    editor: JsonEditor,
    target: Target | undefined,
    remove: (path: JsonPath) => void,
    previous?: PreviousInstall,
  ) => void,
): ManagedFile {
  function applyEdit(text: string, target: Target | undefined, previous?: PreviousInstall): string {
    const keptContainers = !target && previous?.emptyContainers || [];
    const editor = createJsonEditor(text, path);
    edit(
      editor,
      target,
      (path) => editor.remove(path, (container) => keptContainers.includes(container.join("."))),
      previous,
    );
    return editor.getText();
  }
  return {
    path,
    isEssential: true,
    install: (text = "", previous) => applyEdit(text, target, previous),
    remove(text, previous) {
      if (!text.trim()) return text;
      const remaining = applyEdit(text, undefined, previous);
      return remaining !== text && /^\s*\{\}\s*$/.test(remaining) && !previous?.emptyContainers.includes("")
        ? undefined
        : remaining;
    },
    listEmptyContainers: (text) => createJsonEditor(text, path).listEmptyContainers().map((path) => path.join(".")),
  };
}
