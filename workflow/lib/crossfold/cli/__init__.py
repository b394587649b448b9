"""The `crossfold` command."""
