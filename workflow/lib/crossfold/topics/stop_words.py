"""English stop words, spelt as the tokeniser returns them."""

from string import ascii_lowercase

_BY_KIND = {
    "determiners": "the an this that these those each every any some all both such no other own",
    "pronouns": "me my we us our ours you your yours he him his she her it its they them their",
    "questions": "who whom whose what which when where why how",
    "prepositions": "of to in on at by for from with without into onto about as over under up down "
    "out off through during before after between than",
    "conjunctions": "and or but nor if so because while though although until then",
    "auxiliaries": "am is are was were be been being have has had having do does did doing will "
    "would shall should can cannot could may might must",
    "contractions": "im ive youre youve youll weve theyre theyve isnt arent wasnt werent hasnt "
    "havent dont doesnt didnt wont wouldnt cant couldnt shouldnt",
    "adverbs": "not very too also just only more most here there now again still",
    "twitter": "rt via",
}
STOP_WORDS = sorted({*" ".join(_BY_KIND.values()).split(), *ascii_lowercase})
