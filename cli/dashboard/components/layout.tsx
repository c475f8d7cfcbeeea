import type { ComponentChildren, VNode } from "preact";

/** Returns the URL of the session list with the given query. The static report has no links, and passes none. */
export type GetSessionsUrl = (query: Record<string, string>) => string;

export function Card(
  { title, note, action, children }: {
    title: string;
    note?: string;
    action?: ComponentChildren;
    children: ComponentChildren;
  },
): VNode {
  return (
    <section class="card" aria-label={title}>
      <header>
        <div>
          <h2>{title}</h2>
          {note && <p class="muted">{note}</p>}
        </div>
        {action}
      </header>
      {children}
    </section>
  );
}

export function EmptyState({ children }: { children: ComponentChildren }): VNode {
  return <p class="empty">{children}</p>;
}

export function Stats({ items }: { items: [name: string, value: string, detail?: string][] }): VNode {
  return (
    <dl class="stats">
      {items.map(([name, value, detail]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value.split(/(?= \+ )/).map((part, index) => index ? <small key={index}>{part}</small> : part)}</dd>
          {detail && <dd class="muted">{detail}</dd>}
        </div>
      ))}
    </dl>
  );
}

/** Renders a link, or plain text if there is no `href`. */
export function OptionalLink({ href, children }: { href?: string; children: ComponentChildren }): VNode {
  return href ? <a href={href}>{children}</a> : <span>{children}</span>;
}

/** Renders a table with a header row. Its first column is text, and the others are right-aligned. */
export function Table({ label, rows: [head = [], ...body] }: { label: string; rows: string[][] }): VNode {
  const getCellClass = (column: number): string => column ? "numeric" : "label";
  return (
    <div class="scroll" role="group" aria-label={label} tabIndex={0}>
      <table>
        <thead>
          <tr>{head.map((cell, column) => <th key={column} scope="col" class={getCellClass(column)}>{cell}</th>)}</tr>
        </thead>
        <tbody>
          {body.map((row, index) => (
            <tr key={index}>
              {head.map((_, column) => <td key={column} class={getCellClass(column)}>{row[column]}</td>)}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
