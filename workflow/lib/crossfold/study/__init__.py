"""Study files: their validation, their jobs, and the processes that run them."""
