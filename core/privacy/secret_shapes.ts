// Finds secrets by their syntax alone. Every pattern runs in linear time.

/** A half-open range of UTF-16 indexes. */
export type TextRange = readonly [start: number, end: number];

/** In each pattern, capture group 1 is the secret, and ends the match. */
const SECRET_PATTERNS = [
  // A private key of any kind: its headers, its base64 body and, if present, its end line.
  /(-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-*(?:\s{0,40}(?:[A-Z][\w-]{3,12}: .{1,80}|[\w+/=\\]{16}[\w+/=\\]*)){0,999}(?:[\w+/=\\\s]{0,99}-----END[A-Z0-9 ]{0,50}-*|\r?\n[\w+/=]{1,15}$)?)/gm,
  /:\/\/[^\s:/@]{0,256}:([^\s/]{1,256}|[^\s@\d/][^\s@]{0,255})(?=@)/g,
  /\bhttps?:\/\/((?=[\w-]{0,99}\d)[\w-]{12,99})(?=@)/g,
  /\b(?:Bearer|bearer|BEARER) +((?=[\w.~+/-]{0,40}\d)[\w.~+/-]{8}[\w.~+/=-]*|[\w.~+/-]{24}[\w.~+/=-]*)/g,
  /\bauthorization["']?[:=] *["']?(?:basic|token|bearer|api-?key|bot|negotiate) +(?!token\b|auth|header|scheme)([\w.~+/=:-]{6}[\w.~+/=:-]*)/gi,
  /(?<![\w-])(eyJ[\w-]{8}[\w-]*\.[\w-]+\.[\w-]*)/g,
  /(?<![A-Za-z0-9-])((?:sk-(?=[\w-]{0,60}[\dA-Z])|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|whsec_|ya29\.|AIza)[\w-]{12}[\w-]*)/g,
  // A list of cookies, whose names are arbitrary.
  /cookies?["'`*]{0,3}(?: ?[:：=][*\s]{0,8}| +)["'`“]?([\w.-]{1,80}=(?![$<{])"?[^\s;"'`”]+(?:"?; ?[\w.-]{1,80}="?[^\s;"'`”]*){0,99})/gi,
  // Options whose meaning depends on the program or on a `user:password` value.
  /(?<![\w-])(?:-[a-zA-Z]{0,4}[uU] ?|--(?:proxy-)?user[ =]|--auth[ =])["']?[\w.@\\+-]{0,80}:(?![$/<{]|\d{1,5}(?!\S)|(?:root|latest|main|master)\b)([^\s"'`]+)/g,
  /\b(?:mysql\w{0,8}|mariadb|7z)\b[^\n|;]{0,120}? -p["']?(?![$<])([^\s"'`]+)/g,
  /\b(?:(?:sshpass|mongo\w{0,8}|(?:docker|podman|az|oc|registry) login)\b[^\n|;]{0,120}? -p|redis-cli\b[^\n|;]{0,120}? -a|(?:sqlcmd|(?:un)?zip|mosquitto_\w{1,4})\b[^\n|;]{0,120}? -P|ldap[a-z]{3,7}\b[^\n|;]{0,120}? -w|ssh-keygen\b[^\n|;]{0,120}? -[NP]|gh secret set\b[^\n|;]{0,120}? (?:-b|--body=?)) ?["']?(?![$<-])([^\s"'`]+)/g,
  /\bcurl\b[^\n|;]{0,200}? (?:-u|--user) ["']?([\w-]{8,200})(?=:["']?(?!\S))/g,
  /\b(?:(?:smb|rpc)client\b[^\n|;]{0,120}? -U ?["']?[\w.@\\/-]{1,80}%|https? (?:[^\n|;]{0,120}? )?-a ["']?[\w.@-]{1,80}:)(?![$<])([^\s"'`]+)/g,
  /\bcurl\b[^\n|;]{0,200}? -b ["']?([\w.-]{1,80}=[^\s"'`]+)/g,
  /\b(?:IDENTIFIED BY|identified by|IDENTIFIED WITH \w{1,40} BY|ConvertTo-SecureString(?: -String)?) ['"](?!\$)([^'"\n]+)/g,
  /\bIDENTIFIED BY (?!PASSWORD|RANDOM|VALUES)(\w[^\s;]*)/g,
  // A password after a user name: in Redis's AUTH, and in the connection strings of Go's MySQL driver and of Oracle.
  /\bAUTH [a-z][\w-]{0,30} ["']?((?=[^\s\d"'`]{0,30}\d)[^\s"'`]{7,200})/g,
  /\w:(?![$%<{])([^\s:"'`]{1,80})(?=@(?:tcp|unix)\()/g,
  /\b(?:oracle:(?:thin|oci):|sqlplus )\w{1,40}\/(?![$<{])([^\s"'`]{1,80})(?=@)/g,
  // Text that is piped to a program that reads a password.
  /\becho (?:-n )?["']?(?![$<])([^\s"'`|]{1,200})(?=["']? ?\|[^\n|;]{0,120}?(?:sudo -S|chpasswd|--password-stdin|--with-token))/g,
];

/** A run of base64 characters, captured up to its first digit and after it. Starting at the digit skips most words. */
const BASE64_RUN = /\d(?<=([\w+/-]+))([\w+/-]*={0,2})/g;
const MIN_RANDOM_LENGTH = 24;
/** Checksums and API object ids are random, but not secret. */
const PUBLIC_ID = /^(?:sha\d+-|(?:srv)?toolu_|msg_|req_|call_|chatcmpl-)/;

/** Returns whether `value` mixes upper and lower case, with too few syllables to be a name or a path. */
export function isRandomString(value: string): boolean {
  const sample = value.slice(0, 256);
  const getShare = (pattern: RegExp): number => 1 - sample.replace(pattern, "").length / sample.length;
  return getShare(/[A-Z]/g) > 0.15 && getShare(/[a-z]/g) > 0.15 && getShare(/[A-Z]?[a-z]{3,}|[A-Z]{6,}|[/_-]/g) < 0.5;
}

/** Returns the ranges of `text` that have the syntax of a credential, or are long random strings. */
export function findSecretsByShape(text: string): TextRange[] {
  const ranges: TextRange[] = [];
  // `matchAll` would copy each pattern on each call, which costs more than searching a short text.
  for (const pattern of SECRET_PATTERNS) {
    for (let match; (match = pattern.exec(text));) {
      const [, secret = ""] = match;
      ranges.push([pattern.lastIndex - secret.length, pattern.lastIndex]);
    }
  }
  for (let match; (match = BASE64_RUN.exec(text));) {
    const [, head = "", tail = ""] = match;
    const run = head + tail;
    if (run.length < MIN_RANDOM_LENGTH || !isRandomString(run) || PUBLIC_ID.test(run)) continue;
    ranges.push([BASE64_RUN.lastIndex - run.length, BASE64_RUN.lastIndex]);
  }
  return ranges;
}
