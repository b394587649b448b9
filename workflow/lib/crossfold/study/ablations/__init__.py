"""The `ablations` target: variants of the cross-network model, as jobs of their own."""
