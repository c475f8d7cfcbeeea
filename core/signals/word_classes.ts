import { createPhraseIndex, hasPhraseAt } from "./phrase_index.ts";
import type { Token } from "./tokenizer.ts";

// Word classes are weak evidence, too common to be cues. Each is a model feature. `^` anchors to the start of the turn.

/** Classes that are more frequent in corrections. */
const CORRECTION_CLASSES = {
  reason: `why|how come|por qué|warum|wieso|为什么|為什麼|怎么|怎麼|なぜ`,
  obligation: `should|shouldnt|shouldve|must|supposed|debería|sollte|应该|應該|はず`,
  negation: `not|no|never|nothing|none|dont|doesnt|didnt|isnt|arent|wasnt|werent|cant|wont|hasnt|havent|shouldnt
couldnt|wouldnt|nicht|kein|keine|不|没|沒|ない|ません`,
  negatedState:
    `isnt|arent|wasnt|doesnt|didnt|hasnt|havent|its not|im not|thats not|still not|still no|is no|没有|沒有|不是`,
  secondPerson: `you did|you have|you are|you were|you just|you said|you made|you added|you changed|you removed|you need
youre|youve|your|are you|did you|have you|didnt you|你`,
  persistence: `still|again|already|anymore|keeps|todavía|sigue|wieder|还是|還是|依然|仍|まだ`,
  defect:
    `fail|fails|failed|failing|failure|failures|error|errors|bug|bugs|broke|broken|wrong|issue|issues|missing|crash
crashes|weird|problem|bad|stuck|incorrect|fehler|问题|問題|失败|失敗|错|錯`,
  emphasis: `too|only|just|literally|actually|even|really|technically|at all|太|根本`,
  statement: `^it|^its|^this|^that|^thats|^the|^there|^theres|^i|^im|^they|, it|, its|, the|, this|, that`,
  observation: `seem|seems|look like|looks|feel|feels|see|seeing|shows|showing|appears|noticed|感觉|感覺`,
  punctuation: `? ?|! !|? !|. .`,
  repair: `fix|debug|investigate|修`,
  removal: `remove|delete|drop|revert|back|keep|leave|instead|rather|shorten|simplify|smaller|bigger|less`,
  intention: `mean|meant|meaning|referring|talking about|said|asked|told|thought|expect|expected|expecting|原本|之前`,
  contrast: `but|pero|aber|但|可是|でも`,
  interjection:
    `^hm|^hmm|^hmmm|^hmmmm|^mh|^eh|^ehh|^uh|^um|^erm|^wait|^huh|^dude|^bro|^ugh|^no|^nono|^nope|^nah|^but|^why
^wtf`,
  tagQuestion: `right ?|no ?|or ?|sure ?`,
};

/** Classes that are more frequent in other turns. */
const REQUEST_CLASSES = {
  command: `^commit|^push|^create|^add|^run|^implement|^continue|^proceed|^go|^review|^merge|^write|^update|^open|^start
^what|^how|^explain|^show|lets add|lets create|lets commit|you add|you create|we add|please add|please create`,
  hypothesis: `if|would|could|maybe|might|wonder|perhaps|如果`,
  agreement: `^yes|^yeah|^yep|^yup|^ok|^okay|^sure|^great|^good|^cool|^nice|^thanks|^perfect|^alright|^好`,
  proposal: `lets|can we|can you|could we|could you|shall we|帮我|幫我`,
  addition: `also|next|new|another`,
  workflow: `commit|push|pr|merge|review`,
};

const CLASSES = [...Object.values(CORRECTION_CLASSES), ...Object.values(REQUEST_CLASSES)];
const CORRECTION_CLASS_COUNT = Object.keys(CORRECTION_CLASSES).length;
const NO_MATCHES = CLASSES.map(() => 0);
const findPhrases = createPhraseIndex([...CLASSES.entries()]);

/** Returns one value per class: 0 if `tokens` has no match, else 1 for a correction class and -1 for a request class. */
export function matchWordClasses(tokens: Token[]): number[] {
  const values = NO_MATCHES.slice();
  for (let index = 0; index < tokens.length; index++) {
    for (const phrase of findPhrases(tokens[index] as Token)) {
      if (!hasPhraseAt(tokens, index, phrase, index === 0)) continue;
      values[phrase.category] = phrase.category < CORRECTION_CLASS_COUNT ? 1 : -1;
    }
  }
  return values;
}
