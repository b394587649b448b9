"""The models of the cross-network paper, and baselines."""
