# MovieLens's ratings, with the films' titles. The checksums are those that TensorFlow Datasets pins.
.movielens: &movielens
  site: movielens
  terms: >-
    For research, with a citation. Commercial use needs GroupLens's permission. See the README in
    the archive.
  notes: Every rating counts as an interaction, unless the study sets `min_rating`.
  untested: true
  citations:
    - text: "Harper and Konstan (2015). The MovieLens datasets: history and context. ACM TiiS 5(4)."
      bibtex: |
        @article{harper2015movielens,
          author = {Harper, F. Maxwell and Konstan, Joseph A.},
          title = {The {MovieLens} Datasets: History and Context},
          journal = {ACM Transactions on Interactive Intelligent Systems},
          volume = {5},
          number = {4},
          year = {2015}
        }
  dataset:
    target:
      path: archive
      member: ratings.csv
      columns: {user: userId, item: movieId, rating: rating, time: timestamp}
    items: {path: archive, member: movies.csv, columns: {item: movieId, text: title}}

.dat: &dat {path: archive, header: false, delimiter: "::"}
.ratings: &ratings
  <<: *dat
  member: ratings.dat
  columns: &rating_columns {user: 1, item: 2, rating: 3, time: 4}
.titles: &titles {<<: *dat, member: movies.dat, columns: {item: 1, text: 2}}

movielens-100k:
  <<: *movielens
  title: MovieLens 100K
  files:
    archive:
      url: https://files.grouplens.org/datasets/movielens/ml-100k.zip
      sha256: 50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229
  dataset:
    target: {path: archive, member: u.data, header: false, columns: *rating_columns}
    items: {<<: *titles, member: u.item, delimiter: "|", quoted: false, encoding: latin-1}
  counts: {target: {rows: 100000, users: 943, items: 1682}}

movielens-1m:
  <<: *movielens
  title: MovieLens 1M
  files:
    archive:
      url: https://files.grouplens.org/datasets/movielens/ml-1m.zip
      sha256: a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20
  dataset: {target: *ratings, items: {<<: *titles, encoding: latin-1}}
  counts: {target: {rows: 1000209, users: 6040, items: 3706}}

movielens-10m:
  <<: *movielens
  title: MovieLens 10M
  files:
    archive: {url: "https://files.grouplens.org/datasets/movielens/ml-10m.zip"}
  dataset: {target: *ratings, items: *titles}
  counts: {target: {rows: 10000054}}

movielens-20m:
  <<: *movielens
  title: MovieLens 20M
  files:
    archive:
      url: https://files.grouplens.org/datasets/movielens/ml-20m.zip
      sha256: 96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3
  counts: {target: {rows: 20000263, users: 138493}}

movielens-25m:
  <<: *movielens
  title: MovieLens 25M
  files:
    archive:
      url: https://files.grouplens.org/datasets/movielens/ml-25m.zip
      sha256: 8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa
  counts: {target: {rows: 25000095, users: 162541}}

movielens-32m:
  <<: *movielens
  title: MovieLens 32M
  files:
    archive: {url: "https://files.grouplens.org/datasets/movielens/ml-32m.zip"}
  counts: {target: {rows: 32000204, users: 200948}}
