import type { CueTable } from "../cue_categories.ts";

export const GERMAN: CueTable = [
  ["remember", `^merke :|^merk dir :|^merke dir :|^regel :`],
  [
    "rule",
    `^immer|^nie|niemals|ab jetzt|ab sofort|von nun an|in zukunft|künftig|zukünftig|verwende immer|benutze immer
nutze immer|schreibe immer|schreib immer|führe immer|verwende nie|benutze nie|nutze nie|committe nie|pushe nie
bitte immer|bitte nie|^merk dir|^denk daran|du sollst immer|du sollst nie`,
  ],
  ["preference", `ich bevorzuge|überall|grundsätzlich`],
  ["praise", `^perfekt|^super$|^prima|^klasse$|^ausgezeichnet|gut gemacht|gute arbeit|sehr gut|genau so$|viel besser`],
  [
    "reminder",
    `habe dir gesagt|hab dir gesagt|doch gesagt|schon gesagt|bereits gesagt|ich sagte|wie oft noch|nicht darum gebeten`,
  ],
  [
    "mistake",
    `^falsch|ist falsch|war falsch|die falsche|der falsche|stimmt nicht|nicht richtig|nicht korrekt|nicht was ich
nicht das was|^so nicht|^nicht so$|du hast vergessen|kaputt gemacht|warum hast du|wieso hast du`,
  ],
  [
    "unfixed",
    `immer noch nicht|noch immer nicht|immer noch kaputt|immer noch falsch|immer noch fehl|gleiche fehler
gleicher fehler|selbe fehler|derselbe fehler|nicht funktioniert|nicht geholfen`,
  ],
  ["undo", `rückgängig|zurücksetzen|nimm das zurück|wie es war`],
  ["clarification", `ich meinte|gemeint war|meinte ich`],
  ["expectation", `hätte erwartet|sollte doch|ich dachte`],
  ["failure", `funktioniert nicht|geht nicht|klappt nicht|schlägt fehl|schlagen fehl|kaputt|stürzt ab`],
  [
    "prohibition",
    `^nicht|^hör auf|^lass das|^stopp|bitte nicht|verwende nicht|benutze nicht|nutze nicht|verwende kein
verwende keine|benutze kein|benutze keine|ich will nicht|ich will kein`,
  ],
  ["dislike", `gefällt mir nicht|zu kompliziert|unnötig`],
  ["doubt", `bist du sicher|bist du dir sicher`],
  ["alternative", `stattdessen|anstatt|statt|sondern|lieber`],
  ["refusal", `^nein|^nee`],
  ["objection", `^aber|^doch`],
  ["hesitation", `^warte|^moment$|^eigentlich`],
  ["persistence", `immer noch|schon wieder|immer wieder`],
  ["negation", `nicht|kein|keine`],
  ["assent", `^ja|^danke|^passt|in ordnung`],
  ["apology", `mein fehler|du hast recht`],
  ["condition", `wenn|ob`],
  ["filler", `bitte|und|aber`],
  [
    "ignore",
    `kein problem|keine sorge|macht nichts|nicht schlimm|nicht schlecht|nein danke|immer wenn|nie gesehen
was ist falsch`,
  ],
];
