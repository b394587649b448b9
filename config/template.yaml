# A crossfold study. Check it with `crossfold check FILE`, and run it with `crossfold run FILE`.
# Paths are relative to the working directory, and may be web addresses.

title: My study  # of the report
results: results/mine  # where everything is written
seed: 1
tune: true  # search every model's settings on validation data; false is quicker

# Tag recommendation. Delete a section that you do not need.
tagging:
  datasets:
    # Simulated data, so that this file runs as it is. Replace it with yours.
    simulated-example: {format: simulated}
    # lastfm: {catalog: hetrec-lastfm}  # `crossfold datasets` lists the public ones
    # mine:
    #   path: tags.csv  # CSV, TSV, JSON Lines or Parquet: user, item, tag and perhaps time
    #   columns: {user: userId, item: movieId, time: timestamp}  # if your names differ
  models:  # leave this out for all of them
    - strec
    - pitf
    - popular_mix
    - ranker
    # - {name: pitf_wide, class: pitf, settings: {factors: 128}}
    # - {name: mine, class: my_model.py:MyModel, search: {weight: [0.2, 0.5, 0.8]}}
  metric: f1@5  # tuned and judged on; or precision, recall, ndcg, map, mrr or hit_rate, at any k
  # metrics: [ndcg@10, recall@10]  # reported beside it
  protocols: [random_post]  # add latest_post or by_date if there are times
  repeats: 2
  # claims:
  #   - {model: ranker, beats: popular_mix}

# Recommending items, perhaps from posts on another network.
# cross_network:
#   datasets:
#     mine:
#       target: likes.csv  # user, item, time
#       source: tweets.csv  # optional: user, time, text; or a list of such tables
#       items: videos.csv  # optional: item, text and perhaps the time from which it is available
#       # attributes: genres.csv  # item, attribute; or a JSON map
#       # source_domains: {books: books.csv}  # the same users elsewhere: user, item
#       # min_rating: 4  # if the target has ratings or labels: the lowest that counts
#       # events: [purchase]  # if it has a column `event`: those that count
#   models: [timepop, ease, proposed, ranker]
#   experiments: [rolling]  # the last 6 × 14 days, each tested on all that precedes it
#   # Or {name: weekly, interval: 7, test: 2, cutoffs: 8}; `given`, for a dataset with a `test`
#   # table; leave_last_out, random_holdout, global_time or cold_start_users; or the paper's
#   # 1, 2, 3, 4, which need 12 months of both networks.
