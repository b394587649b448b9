# The PyTorch baselines beside their published figures, in tables/published.csv. See docs/neural.md.
#   crossfold run config/studies/neural-benchmarks.yaml
title: The neural baselines beside their published figures
results: results/neural-benchmarks
seed: 0
tune: false

cross_network:
  datasets:
    beauty: {catalog: s3rec-beauty}
    sports: {catalog: s3rec-sports}
    lastfm: {catalog: s3rec-lastfm}
    gowalla: {catalog: lightgcn-gowalla}
  models:
    - {name: sasrec, settings: {early_stopping_epochs: 3}, datasets: [beauty, sports]}
    - {name: sasrec_lastfm, class: sasrec, settings: {dropout: 0.7}, datasets: [lastfm]}
    - name: lightgcn
      settings: {factors: 128, averaging: 0.95, epochs: 140, early_stopping_epochs: null}
      datasets: [gowalla]
