"""The cross-network paper's claims, figures and tables."""
