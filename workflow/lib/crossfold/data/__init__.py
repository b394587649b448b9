"""Reading, downloading and simulating datasets."""
