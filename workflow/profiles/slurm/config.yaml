# snakemake --profile workflow/profiles/slurm, or crossfold run STUDY --profile slurm.
# docs/cluster.md says how to name a partition and an account.
executor: slurm
jobs: 100
local-cores: 2
scheduler: greedy
latency-wait: 60
rerun-incomplete: true
retries: 2 # each attempt gets more memory and time

# Scoring takes a second or two, so several such jobs share one allocation, in turn.
groups:
  score: score
group-components:
  score: 8
resources:
  scoring: 1
set-resource-scopes:
  scoring: local
