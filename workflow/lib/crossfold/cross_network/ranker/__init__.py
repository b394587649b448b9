"""crossfold's own cross-network recommender."""
