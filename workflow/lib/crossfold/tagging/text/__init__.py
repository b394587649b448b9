"""Item texts: their words, the tags that they mention, and their similarity."""
