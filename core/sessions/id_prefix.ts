const SHORT_ID_LENGTH = 8;

/** Returns a function that abbreviates a session id to a prefix that no other of `sessions` has. */
export function createIdAbbreviator(sessions: { id: string }[]): (id: string) => string {
  const groups = Map.groupBy(sessions, ({ id }) => id.slice(0, SHORT_ID_LENGTH));
  return (id) => {
    const others = groups.get(id.slice(0, SHORT_ID_LENGTH))?.filter((other) => other.id !== id) ?? [];
    let length = SHORT_ID_LENGTH;
    while (length < id.length && others.some((other) => other.id.startsWith(id.slice(0, length)))) length++;
    return id.slice(0, length);
  };
}
