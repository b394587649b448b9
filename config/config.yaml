# The default study. All its data is simulated: it runs offline and shows the workflow's shape,
# but is no evidence on either paper. config/README.md explains each key.
title: Do the models find what was planted?
seed: 1
tune: false

tagging:
  datasets:
    simulated-plain: {format: simulated}
    simulated-sparse: {format: simulated, users: 400, items: 2000, tags: 600}
    simulated-personal: {format: simulated, personal: 0.8}
    simulated-skewed: {format: simulated, users: 400, tail: 1.6}
    simulated-core5: {format: simulated, core: 5}
  models: [strec, pitf, ranker]
  protocols: [random_post]
  repeats: 1

cross_network:
  datasets:
    simulated-networks: {format: simulated, overlap: 0.7, drift: 0.5}
  models: [timepop, tbknn, timemf, unified, acnrs, proposed, proposed_as_printed, ranker]
