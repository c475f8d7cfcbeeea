import type { CueTable } from "../cue_categories.ts";

export const SPANISH: CueTable = [
  ["remember", `^recuerda :|^regla :`],
  [
    "rule",
    `^siempre|^nunca|^jamás|a partir de ahora|de ahora en adelante|^en el futuro|^la próxima vez|usa siempre
utiliza siempre|ejecuta siempre|debes siempre|no uses nunca|no hagas nunca|^recuerda que|^cada vez que hagas`,
  ],
  ["preference", `prefiero|en todas partes`],
  [
    "praise",
    `^perfecto|^excelente|^genial|^exacto|buen trabajo|bien hecho|muy bien$|justo lo que|mucho mejor|me encanta`,
  ],
  ["reminder", `te dije|te he dicho|ya dije|te pedí|te pedi|no pedí|no he pedido|cuántas veces tengo`],
  [
    "mistake",
    `está mal|esta mal|es incorrecto|no es correcto|no es cierto|no es lo que|no es eso|eso no es|así no|te equivocas
te equivocaste|te has equivocado|olvidaste|te has olvidado|rompiste|has roto|por qué has|por qué cambiaste
por qué borraste`,
  ],
  [
    "unfixed",
    `sigue fallando|siguen fallando|sigue sin|sigue roto|sigue igual|todavía no funciona|todavía falla|aún no funciona
aún falla|mismo error|no funcionó|no ha funcionado`,
  ],
  ["undo", `deshaz|deshazlo|revierte|reviértelo|como estaba|vuelve atrás`],
  ["clarification", `me refiero|me refería|quise decir|quería decir`],
  ["expectation", `esperaba|debería ser|se supone que`],
  ["failure", `no funciona|falla|fallan|está roto|no compila|no veo|no aparece`],
  [
    "prohibition",
    `^no uses|^no hagas|^no cambies|^no toques|^no añadas|^no agregues|^no borres|^no pongas|^deja de|no quiero`,
  ],
  ["dislike", `no me gusta|demasiado|innecesario`],
  ["doubt", `estás seguro|estas seguro|seguro que|no debería`],
  ["alternative", `en vez de|en lugar de|en su lugar|mejor usa`],
  ["objection", `^pero`],
  ["hesitation", `^espera|^en realidad`],
  ["persistence", `todavía|otra vez`],
  ["assent", `^sí|^vale|^gracias|está bien|de acuerdo`],
  ["apology", `mi error|culpa mía|me equivoqué|tienes razón`],
  ["condition", `si`],
  ["filler", `y|por|favor|bueno|pero`],
  [
    "ignore",
    `no te preocupes|no pasa nada|no hay problema|no importa|nunca he|nunca había|siempre falla|siempre que
qué está mal`,
  ],
];
