"""The tag models of the FoldCons paper, and other baselines."""
