"""Evaluating and tuning models: the stages, their order, and the functions that run them."""
