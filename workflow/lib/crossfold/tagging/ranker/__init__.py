"""crossfold's own tag recommender."""
