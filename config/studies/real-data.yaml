# Both papers on the data that the models were designed on, which no command rebuilds: see
# docs/datasets.md. verdicts.yaml is the published study.
results: results/real
seed: 1

tagging:
  datasets:
    lastfm: {format: hetrec, path: resources/hetrec2011-lastfm-2k}
    movielens: {format: hetrec, path: resources/hetrec2011-movielens-2k}
    delicious-subset: {format: hetrec, path: resources/delicious-subset}
    bibson5-standin: {path: resources/bibsonomy-core5-standin/taggings.tsv}
    dc09-standin:
      path: resources/dc09-standin/train.tsv
      test: resources/dc09-standin/test.tsv

cross_network:
  datasets:
    congress:
      source: resources/congress/source.parquet
      target: resources/congress/target.csv.gz
      items: resources/congress/items.csv.gz
      stand_in: true
      languages: [en]
      start: "2021-03-01"
    amazon:
      source: resources/amazon-kitchen-food/source.csv.gz
      target: resources/amazon-kitchen-food/target.csv.gz
      items: resources/amazon-kitchen-food/items.csv.gz
      stand_in: true
      languages: [en]
      start: "2013-07-01"
    lean:
      source: resources/lean/source.parquet
      target: resources/lean/target.parquet
      items: resources/lean/items.parquet
      stand_in: true
      languages: [en]
      start: "2024-02-01"
