"""Named public datasets: their files, counts, citations and published results."""
