"""The FoldCons paper's claims, figures and tables."""
