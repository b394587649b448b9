# The wider study in docs/results.md: rolling cut-offs, and tags with text. See docs/datasets.md.
results: results/more
seed: 1

tagging:
  datasets:
    shadertoy:
      path: resources/shadertoy/taggings.parquet
      items: resources/shadertoy/items.parquet
    lastfm-text:
      format: hetrec
      path: resources/hetrec2011-lastfm-2k
      items: resources/hetrec-item-texts/lastfm.parquet
    movielens-text:
      format: hetrec
      path: resources/hetrec2011-movielens-2k
      items: resources/hetrec-item-texts/movielens.parquet
  models: [popular_mix, pitf, text_knn, text_match, ranker]
  repeats: 3

cross_network:
  datasets:
    congress:
      source: resources/congress/source.parquet
      target: resources/congress/target.csv.gz
      items: resources/congress/items.csv.gz
      stand_in: true
      languages: [en]
    amazon:
      source: resources/amazon-kitchen-food/source.csv.gz
      target: resources/amazon-kitchen-food/target.csv.gz
      items: resources/amazon-kitchen-food/items.csv.gz
      stand_in: true
      languages: [en]
    steam:
      source: resources/steam/source.parquet
      target: resources/steam/target.parquet
      items: resources/steam/items.parquet
      stand_in: true
      languages: [en]
    lean:
      source: resources/lean/source.parquet
      target: resources/lean/target.parquet
      items: resources/lean/items.parquet
      stand_in: true
      languages: [en]
  experiments: [rolling]
