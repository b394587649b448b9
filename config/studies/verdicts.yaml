# The study behind docs/paper-results.md and the README's table:
#   crossfold run config/studies/verdicts.yaml
# It downloads and builds every dataset.
# `sasrec` needs PyTorch, the extra `neural`: see docs/neural.md.
title: Both papers on the catalog's datasets
results: results/verdicts
seed: 1

tagging:
  datasets:
    lastfm: {catalog: hetrec-lastfm}
    movielens: {catalog: hetrec-movielens}
    bibson5-standin: {catalog: bibsonomy-core5-standin}
    delicious-standin: {catalog: delicious-standin}
    shadertoy: {catalog: shadertoy}
  protocols: [random_post]
  repeats: 3
  models:
    - strec
    - pitf
    # The paper's number of steps, on the datasets of under 50,000 taggings.
    - name: pitf_textbook
      settings: {epochs: 200000, max_steps: 10000000000}
      datasets: [movielens, bibson5-standin]

cross_network:
  datasets:
    amazon-kitchen-food-2013: {catalog: amazon-kitchen-food-2013}
    bitcoin-2020: {catalog: bitcoin-2020}
    congress-2021: {catalog: congress-2021}
    lean-2021: {catalog: lean-2021}
    lean-2025: {catalog: lean-2025}
    netdev-2024: {catalog: netdev-2024}
    qemu-2024: {catalog: qemu-2024}
  models:
    - timepop
    - tbknn
    - timemf
    - unified
    - acnrs
    - proposed
    - proposed_as_printed
    - cmf
    - emcdr
    # Untuned, as a search would take hours: it keeps its defaults, and stops early on validation
    # data.
    - name: sasrec
      search: {}
