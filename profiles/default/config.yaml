# Snakemake reads this by itself. Its default scheduler starts a solver for every job, and these
# jobs are many and short.
scheduler: greedy

# The workflow locks the results directory itself, with a lock that a killed run does not leave.
nolock: true
rerun-incomplete: true
