"""Metrics, tuning, intervals and verdicts, shared by both papers."""
