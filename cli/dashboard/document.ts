import { STYLE } from "./assets.generated.ts";

/** Renders an HTML document that may load nothing but what `policy` allows. `head` and `body` are markup. */
export function renderDocument({ policy, head, body }: { policy: string; head: string; body: string }): string {
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="Debrief">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; ${policy}">
${head}<style>${STYLE}</style></head>
<body>${body}</body></html>
`;
}
