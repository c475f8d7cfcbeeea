import type { CueTable } from "../cue_categories.ts";

export const ENGLISH: CueTable = [
  ["remember", `^remember :|^remember this :|^new rule :|^rule :`],
  [
    "rule",
    `^always|^never|from now on|from here on|^going forward|going forward$|^in future|^in the future|next time you
^next time|^for future reference|as a rule|dont ever|you should always|you should never|you must always|you must never
we should always|we should never|we must always|we must never|^we always use|^we never|to always use|you to always
you to never|sure to always|sure you always|sure you never|^remember to|^remember that|^whenever you|^every time you
^any time you|^anytime you|under no circumstances|our convention is|the convention is|the rule is|i always want
i never want|this to claude.md|that to claude.md|this to agents.md|that to agents.md`,
  ],
  [
    "preference",
    `i prefer|^prefer|we prefer|everywhere|by convention|should always|should never|must always|must never|as a habit
^we use|^we dont use|^only use|in this repo we|in this project we`,
  ],
  [
    "praise",
    `^perfect|^excellent|^awesome|^brilliant|^beautiful|^great$|^nice$|^exactly$|well done|good job|great job|nice job
good work|great work|nice work|good catch|nice catch|great catch|love it|i love this|thats perfect|thats great
thats exactly|exactly what i|exactly right|looks great|looks perfect|works perfectly|works great|much better|spot on
nailed it|that worked|that fixed it|it works now`,
  ],
  [
    "reminder",
    `i told you|i already told|i just told|ive told you|i have told you|i already said|i just said|^i said|like i said
i asked you|^i asked for|i didnt ask|i never asked|i didnt say|i never said|i didnt tell you|how many times do i
how many times have i|you keep|you were supposed|youre supposed|you are supposed|who told you|we agreed|you ignored
youre not listening|read what i|for the last time`,
  ],
  [
    "mistake",
    `^wrong|thats wrong|is wrong$|are wrong|its wrong|youre wrong|was wrong|all wrong|got it wrong|this is wrong
that is wrong|used the wrong|using the wrong|edited the wrong|changed the wrong|thats the wrong|is the wrong
^incorrect|is incorrect$|thats incorrect|not correct|isnt correct|not right|isnt right|not true|not really true
not exactly|not completely|not fully correct|isnt true|not quite|not fully true|not entirely|not accurate
isnt accurate|not the case|isnt the case|not what i|not what we|thats not how|that isnt how|thats not it
thats not the|^not that$|^not that one|not like that|not like this|^not there|you forgot|youve forgotten|you missed
youve missed|you broke|youve broken|you just broke|you didnt|you havent|you shouldnt have|you should have
you misunderstood|you misread|you messed|you skipped|you made that up|you made it up|you made up|you left out
you accidentally|you overwrote|you lied|hallucinated|hallucinating|why did you|why didnt you|why are you
why would you|why have you|why havent you|why arent you|didnt you|what are you doing|what did you do
what have you done|makes no sense|doesnt make sense|that broke|this broke|change broke|made it worse|i disagree
thats backwards|other way around$|other way round$|you removed too|youre missing|youre overcomplicating|you are wrong
this isnt the|that isnt the|isnt what|didnt follow|i dont agree|dont think thats|dont think this is
dont think that is|doesnt sound right|doesnt look right|doesnt seem right|doesnt feel right|cant be right
didnt do what|wasnt what|you never|you still|you werent|youre not|you arent|you cant just|you dont need|did you skip
did you miss|thats false|thats outdated`,
  ],
  [
    "unfixed",
    `still fails|still failing|still fail|still failed|still broken|still not|still doesnt|still dont|still isnt
still arent|still no|still cant|still wont|still didnt|still getting|still get|still got|still seeing|still see
still shows|still showing|still says|still happens|still happening|still there|still wrong|still missing
still the same|still crashes|still crashing|still errors|still red|still hangs|still throws|still nothing
still occurs|same error|same problem$|same issue$|same result$|happened again|failed again|failing again|fails again
broken again|broke again|didnt work|didnt help|didnt fix|hasnt fixed|not fixed|isnt fixed|nothing changed
no difference|no luck|failing now|fails now|broken now|now fails|now failing|now broken|now it fails|now it crashes
now it doesnt|same thing happens|keeps failing|keeps happening|keeps crashing|getting the same|seeing the same
no change$|its back$|is back$|back again`,
  ],
  [
    "undo",
    `^revert|^undo|^roll back|^rollback|revert that|revert this|revert it|revert the|revert those|undo that|undo this
undo it|undo the|lets revert|lets undo|lets roll back|roll it back|roll that back|put it back|put that back
put them back|put back|change it back|change that back|switch it back|add it back|bring back|bring it back
go back and|go back to how|go back to what|go back to using|back it out|back that out|the way it was|as it was
as they were|^start over|^scrap that|^restore the|^restore it|^redo`,
  ],
  [
    "clarification",
    `i meant|what i mean|i mean not|i mean the|i dont mean|i didnt mean|my point is|my point was|i was asking
i was talking about|im talking about|i was referring|im referring|^i wanted|i only wanted|i just wanted you
i didnt want|^i mean|my question was|^technically|^to be clear|^to clarify|i also meant|i actually meant
i really meant|i was thinking more|i had in mind|the point is|the point was|the idea was|the goal was|what i want is
what i wanted|i was hoping`,
  ],
  [
    "expectation",
    `would have expected|wouldve expected|i expected|was expecting|im expecting|id expect|i would expect|supposed to
should have been|^it should be|^that should be|^this should be|^it should|^should be|shouldnt be|^i thought
^it shouldnt|^this shouldnt|^that shouldnt|^that shouldve|^it needs to be|^they should be|^those should be
^these should be|should only|meant to be`,
  ],
  [
    "failure",
    `doesnt work|dont work|not working|isnt working|arent working|wont work|isnt really working|failing|fails|fail$
failed$|failures|broken|broke|breaks|crashes|crashed|doesnt compile|doesnt build|doesnt run|doesnt start|doesnt show
doesnt happen|didnt happen|doesnt seem|doesnt look|doesnt exist|doesnt match|not showing|isnt showing|nothing happens
nothing happened|i dont see|i cant see|i cant find|i didnt see|havent seen|not seeing|is missing|are missing|is gone
are gone|disappeared|now i get|now im getting|im getting|i get an error|got an error|regression|no longer works
stopped working|not passing|dont pass|doesnt pass|erroring|errors out|is empty|is blank|hangs|is stuck|cant open
cant run|doesnt appear|doesnt load|doesnt do|does nothing|not being|isnt being|arent being|doesnt seem to work
didnt change|didnt run|didnt show|didnt get|wasnt updated|not updated|shows no|shows nothing|no output|went missing
is off$|is outdated|out of date|panics|times out|now shows|now throws|now returns`,
  ],
  [
    "prohibition",
    `^dont|^stop$|^stop using|^stop doing|^stop adding|^stop changing|^stop making|^stop it|^stop that|lets not
can we not|can you not|could you not|could we not|i dont want|we dont want|you shouldnt|we shouldnt|no need to
no need for|^leave it|^leave that|^get rid of`,
  ],
  [
    "dislike",
    `i dont like|i dont love|not a fan|i hate|ugly|yuck|gross|hacky|a hack|overkill|overengineered|over engineered
overcomplicated|too complicated|too complex|too verbose|too long|too much|too many|way too|unnecessary|pointless
useless|misleading|confusing|looks wrong|looks off|looks weird|looks strange|looks odd|feels wrong|seems wrong
is wrong|duplicated|repeated|wtf|what the hell|stupid|in the wrong|over-engineered|not good enough|not enough
not great|not ideal|not helpful|not needed|isnt needed|redundant|too slow|too big|too small|too broad|too generic
too vague|too specific|hard to read|messy|clunky|awkward|sloppy`,
  ],
  [
    "doubt",
    `are you sure|you sure|are we sure|is that right|is that true|is that correct|is this correct|is this really
is that really|is it really|do we really|did you actually|did you even|did you really|did you forget|why did we
why do we|why are we|why we|why not|why arent we|why didnt we|why is it|why is there|why is this|why does it
why would|why was|shouldnt we|shouldnt it|shouldnt this|shouldnt that|shouldnt the|isnt that|isnt this|isnt it
doesnt that|doesnt this|wouldnt that|wont that|arent we|didnt we|im not sure|not convinced|i doubt|im questioning
i dont think|i dont understand|actually working|actually work|am i missing|what happened to|did we miss|did we forget
did we break|did we lose|have we lost|did you test|did you run|did you check|havent we|dont we|^doesnt the|^isnt the
^isnt there|^wasnt|^shouldnt|^wouldnt|^arent|im pretty sure|pretty sure we|we already have|we already had
already exists|not sold|im confused|whats the point|how come|where did`,
  ],
  [
    "alternative",
    `instead of|instead$|rather than|id rather|i would rather|id prefer|i would prefer|cant we|cant you|couldnt we
couldnt you|can we just|could we just|can you just|why not just|^just use|^just make|^just keep|^instead|a better
would be better`,
  ],
  [
    "refusal",
    `^no$|^nope|^nah|^no no|^no dont|^no i|^no thats|^no its|^no it|^no you|^no we|^no the|^no use|^no not|^no this
^no that|^not`,
  ],
  [
    "hesitation",
    `^hmm|^hm|^hmmm|^wait|^hold on|^hang on|^ugh|^argh|^uh|^um|^umm|^huh|^whoops|^oops|^actually|^well$|^sorry
^seriously|^come on|^erm|^err|^emm|^ehm|^mh|^mhh|^hmmmm|^uhm|^uhh|^weird|^strange|^odd$|^whoa|^woah|^lets pause
^pause`,
  ],
  [
    "recurrence",
    `is still|are still|its still|thats still|theres still|i still|ive still|im still|it still|this still|that still`,
  ],
  ["persistence", `still|again$|anymore|already`],
  ["contrast", `but|though|however|actually|clearly|really|but not`],
  ["objection", `^but|^however|^except|^yet`],
  ["negation", `not|isnt|arent|wasnt|werent|doesnt|dont|didnt|hasnt|havent|cant|wont|nothing`],
  [
    "attribution",
    `you did|you said|you added|you removed|you deleted|you changed|you wrote|you made|you created|you used|you put
you just|you also|you left|youve|your change|your changes|your fix|your code|i tested|i just tested|i tried
i just tried|i just ran|i just checked|i checked|i ran it`,
  ],
  [
    "assent",
    `^yes|^yep|^yup|^agreed|sounds good|looks good|lgtm|go ahead|thats fine|this is fine|its fine|thats ok|is fine
all good|^thanks|^thank you|lets do it|lets do that|lets do this|^never mind|^nevermind|^no worries|^no problem`,
  ],
  [
    "apology",
    `my bad|my mistake|my fault|i messed up|i was wrong|i was mistaken|i forgot|i missed|i misread|youre right
you are right`,
  ],
  [
    "addition",
    `can we add|can you add|lets add|can you explain|can you review|can you tell me|next one|one more thing
new feature|^implement|this feedback|^question|severity`,
  ],
  ["condition", `if|whether|in case|unless|lets say|suppose|imagine|what happens when|so that|make sure|ensure`],
  ["filler", `please|pls|and|so|also|ok|okay|oh|now|then|hey|just|yeah|but|well|actually|wait`],
  [
    "ignore",
    `dont worry|dont forget|dont know|dont mind|dont care|dont hesitate|dont bother|no idea|no rush|no thanks|not sure
not yet|not now|not bad|not a problem|not only|or not|nothing wrong|whats wrong|what is wrong|what was wrong
never seen|never heard|never saw|never had|never got|never gets|never used|never happened|never happens|never thought
never knew|never been|never works|never worked|always fails|always returns|always happens|always the|always good
always been|always has|always shows|always seems|always gets|the failing|a failing|any failing|undo button|undo stack
undo feature|undo support|revert button|still need|still works|still working|we never got|we never had
we never finished|we never did|remember that time|will still|would still|should still|can still|could still|may still
might still|theyll still|itll still|well still|youll still|we can go back|you keep going|can you keep|could you keep
if i`,
  ],
];
