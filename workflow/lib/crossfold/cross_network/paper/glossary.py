"""The cross-network paper's terms, for the report."""

from crossfold.reporting.glossary import Term

TERMS = (
    Term(
        "Diversity",
        "How unlike the topics of a list's items are, from 0.5 to 1 (the paper's Eq. 12).",
        "[Dd]iversity",
    ),
    Term(
        "Novelty",
        "Rewards hits that are new to the user (Eq. 14). No list holds its user's earlier items, "
        "so it equals recall.",
        "[Nn]ovelty",
    ),
    Term(
        "Unmasked novelty",
        "Eq. 14 on lists that keep the user's earlier items, as the equation presumes. It can be "
        "negative. Only timepop and the factor models have it.",
        "[Uu]nmasked",
    ),
    Term("Self-information", "The mean of -log2 of a listed item's share of training users."),
    Term("N", "The length of a list, which is k elsewhere.", "N = "),
    Term("Granularity", "The length of the intervals into which time is divided."),
    Term("cut-off", "The time at which training ends and the test begins."),
    Term("Test pair", "A user and one of their true items.", "[Tt]est pairs"),
    Term("No candidate", "The item did not exist at the cut-off, so no model could list it."),
    Term(
        "Source, target", "The network of a user's posts, and that of the items.", "source|target"
    ),
    Term("UMass coherence", "How often a topic's top words occur together. Nearer 0 is better."),
)
