// The words from which the label rule is built. Each constant is the source of a case-insensitive regular expression.

/** Joins whitespace-separated `alternatives` into one group. `~` stands for a space. */
function createAlternation(alternatives: string): string {
  return `(?:${alternatives.trim().split(/\s+/).join("|").replaceAll("~", " ")})`;
}

/** Commands and directives whose argument is a password. */
export const COMMAND_LABELS = createAlternation(`requirepass masterauth [Rr]edis(?:-cli)?~AUTH\\b`);

/** Labels of values that people choose, and that may therefore be dictionary words. */
export const PASSWORD_LABELS = createAlternation(`pass(?:word|wd|wort|phrase|code)s? pass~phrase mnemonic
  (?:seed|recovery)[~_-]?phrase contrase[ñn]a mot~de~passe kennwort senha пароль 密[码碼] 口令 パスワード パスフレーズ 暗証番号
  비밀번호 (?:store|key)pass`);

/** Labels that always name a credential. */
export const SECRET_LABELS = createAlternation(`secret[oa]?s? credentials? credenciales geheimnis zugangsdaten
  (?:api|access|private|secret|account|licen[sc]e|encryption|signing|deploy|master|admin|auth|app|subscription)[~_-]?keys?
  (?:recovery|backup|access|verification|2fa|mfa)[~_-]codes? (?:api|zugangs|zugriffs|lizenz)-?schl(?:ü|ue)ssel
  (?:clave|llave|cl[ée]f?|chave)~(?:de~(?:la~)?|d['’])?(?:api|acceso|accès|secr[eè]t[ae]|privada|privée)
  [密秘私][钥鑰] 凭[证据] 秘密鍵 シークレット (?:api~?|アクセス)キー`);

/** Labels that are common in other senses: `token` names a credential or a unit of text. */
export const AMBIGUOUS_LABELS = createAlternation(
  `token jeton 令牌 トークン cookie creds pwd pw pass psk mdp pin otp clave`,
);

/** Labels that count only in an environment variable or a URL query, or before a random value. */
export const WEAK_LABELS = createAlternation(
  `keys? auth(?:orization)? sig(?:nature)? sess(?:ion)?id salt pat jwt bearer login llave
  cl[ée]f? schl(?:ü|ue)ssel キー 鍵`,
);

/** Last parts of a name that describes a secret and does not hold one, as in `PASSWORD_FILE`. */
export const METADATA_SUFFIXES = createAlternation(`file path dir url uri endpoint name ids? type kind count len(?:gth)?
  size limit ttl timeout expir\\w* lifetime usage budget field header prefix policy enabled required stdin env var ref
  arn format mode provider manager helper error at min max version`);

/** First parts of a `*_key` name that is an identifier and not a credential. */
export const NON_SECRET_KEY_PREFIXES = createAlternation(`primary foreign sort partition cache public pub unique
  idempotency lookup row object map index translation hot meta ctrl shift alt`);

/** Verbs and particles that join a label to its value. */
export const COPULAS = createAlternation(
  `is was are (?:should~|will~|must~)?be to as es era será est était sera ist war lautet heißt auf é`,
);
export const CJK_COPULAS = createAlternation(`就?是 [改设設换]?置?[为為成] は が を 는 은`);

/** Words that start a qualifier between a label and its copula: "the password for staging is". */
export const PREPOSITIONS = createAlternation(`for of on in at to i we you that de del para du pour des für von vom zum
  zur der`);

/** Words that can follow a value in a sentence. */
export const CONJUNCTIONS = createAlternation(`and but so for on in if when not then now y pero para et mais pour und
  aber für`);

/** Grammatical words, which show that the text after a label is a sentence. */
export const FUNCTION_WORDS = createAlternation(`an? the this that these those it its it['’]s is are was be been not no
  never always and or but so if as at by for from in into of on to with without i we you they my our your their what
  which where when how why there here also still just now too only same do does don['’]t can must should will has have
  use see el la los las un una de del en es que y o se su tu mi muy le les une des du dans est et ou pas ne il elle trop
  der die das den dem ein eine ist nicht nie und oder im zu mit sie wird noch schon`);

/** Words that describe a credential or name its type. */
export const DESCRIPTIVE_WORDS = createAlternation(
  `[a-z-]{2,}(?:ed|ly|able|ible|ing) (?:in)?valid[ae]? (?:in)?correct[aeo]?
  wrong right bad good fine ok(?:ay)? empty blank weak strong long short old new stale set unset gone lost sent kept
  shown hidden known unknown broken optional mandatory necessary unnecessary different public private secret safe unsafe
  (?:in)?secure sensitive present absent ready dead done important enough below above plain(?:text)? random unique yes
  none null nil undefined true false string str number int bool(?:ean)? any bytes text object flags? options? args?
  arguments? parameters? commands? directive errors? value field todo tbd pass fail password token key await bearer basic [a-z]+(?:ad[ao]|id[ao]|ée?|oire)s?
  (?:in)?válid[ao] vacía obligatori[ao] segur[ao] débil corta larga vide faux mauvais faible requis bon court falsch leer
  abgelaufen (?:un)?gültig erforderlich richtig (?:un)?sicher schwach geheim korrekt`,
);
