"""The names and meanings of the FoldCons variants, for the report."""

from crossfold.reporting.glossary import Term

# By `rerank`. Any mention of FoldCons explains both of the forms that the paper's claims use.
VARIANT_TERMS = {
    "foldcons": Term(
        "Plain FoldCons",
        "Re-ranks every list: it raises each tag's score by its PCM. The paper's Tagrec++ is pitf "
        "with this variant.",
        "FoldCons",
    ),
    "users_only": Term("PCM of users only", "Plain FoldCons with the users' half of the PCM."),
    "items_only": Term("PCM of items only", "Plain FoldCons with the items' half of the PCM."),
    "raw": Term(
        "On raw log scores",
        "Plain FoldCons on log scores as they are, as the paper may have done. A model with other "
        "scores has no such variant.",
    ),
    "adapted": Term(
        "Adapted FoldCons",
        "Keeps the re-ranked list only if it has more of the user's own tags than the original, so "
        "its gain differs from plain FoldCons's. The paper's STRec++ is strec with this variant.",
        "FoldCons",
    ),
    "adapted_item": Term("Adapted (item)", "Keeps it only if it has more of the item's tags."),
    "adapted_both": Term("Adapted (both)", "Keeps it only if it has more of both."),
    "noise_adapted": Term(
        "Control: noise, adapted", "Adapted FoldCons with a random number for the PCM.", "noise"
    ),
    "own_tags": Term(
        "Control: own tags doubled",
        "No PCM: the scores of the tags that the user gave before are doubled.",
        "own tags",
    ),
}
VARIANT_LABELS = {rerank: term.name for rerank, term in VARIANT_TERMS.items()}
PCM_TERM = Term(
    "PCM",
    "The pairwise confidence measure: how often a tag shares users and items with a list's first "
    "tag in training. It is reconstructed from the paper's prose.",
    "PCM|FoldCons|confidence measure",
)
