# Our baselines beside their published figures, in tables/published.csv. See docs/benchmarks.md.
#   crossfold run config/studies/benchmarks.yaml
title: The baselines beside their published figures
results: results/benchmarks
seed: 1
seeds: 1

cross_network:
  metric: recall@20  # to tune on; each dataset adds its published metrics
  datasets:
    citeulike-t: {catalog: citeulike-t}
    gowalla: {catalog: lightgcn-gowalla}
    beauty: {catalog: s3rec-beauty}
    sports: {catalog: s3rec-sports}
    lastfm: {catalog: s3rec-lastfm}
  # A baseline runs where it has a published figure.
  models:
    - popular
    - {name: ranker, datasets: [gowalla, beauty, sports, lastfm]}
    - {name: itemknn, datasets: [citeulike-t, gowalla]}
    - {name: ease, datasets: [citeulike-t]}
    - {name: ials, datasets: [citeulike-t]}
    - {name: rp3beta, datasets: [citeulike-t]}
    - {name: bpr, datasets: [citeulike-t]}
    # At the published lambda, since each fit inverts a matrix of 29,858 × 29,858.
    - {name: ease_80, class: ease, settings: {ridge: 80}, search: {}, datasets: [gowalla]}
    # Short searches, since a trial on gowalla takes up to half a minute.
    - {name: gfcf, search: {alpha: [0.1, 0.3, 0.6]}, datasets: [gowalla]}
    - {name: bpr_64, class: bpr, search: {penalty: [0.01, 0.02, 0.03]}, datasets: [gowalla]}
