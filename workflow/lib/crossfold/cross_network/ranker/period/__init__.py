"""The ranker's strategy that learns to predict the next period from earlier cut-offs."""
