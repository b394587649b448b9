# The datasets of the FoldCons paper, and then stand-ins. catalog/entry.py describes the fields.
.hetrec: &hetrec
  task: tagging
  terms: Non-commercial use, with a citation. See the readme in the archive.
  citations:
    - text: >-
        Cantador, Brusilovsky and Kuflik (2011). Second workshop on information heterogeneity and
        fusion in recommender systems (HetRec 2011). RecSys 2011.
      bibtex: |
        @inproceedings{cantador2011hetrec,
          author = {Cantador, Iv{\'a}n and Brusilovsky, Peter and Kuflik, Tsvi},
          title = {Second Workshop on Information Heterogeneity and Fusion in Recommender Systems ({HetRec} 2011)},
          booktitle = {Proceedings of the 5th ACM Conference on Recommender Systems},
          year = {2011}
        }
  dataset: {path: archive, format: hetrec}

hetrec-lastfm:
  <<: *hetrec
  title: Tags of artists on Last.fm, from HetRec 2011
  site: lastfm
  files:
    archive: {url: "https://files.grouplens.org/datasets/hetrec2011/hetrec2011-lastfm-2k.zip"}
  counts: {path: {rows: 186479, users: 1892, items: 12523, tags: 9749}}

hetrec-delicious:
  <<: *hetrec
  title: Tags of bookmarks on Delicious, from HetRec 2011
  site: delicious
  files:
    archive: {url: "https://files.grouplens.org/datasets/hetrec2011/hetrec2011-delicious-2k.zip"}
  counts: {path: {rows: 437593}}

hetrec-movielens:
  <<: *hetrec
  title: Tags of films on MovieLens, from HetRec 2011
  site: movielens
  files:
    archive: {url: "https://files.grouplens.org/datasets/hetrec2011/hetrec2011-movielens-2k-v2.zip"}
  counts: {path: {rows: 47957, users: 2113, items: 5908, tags: 9079}}

.bibsonomy: &bibsonomy
  task: tagging
  site: bibsonomy
  terms: For research, under an agreement that you sign with the University of Kassel.
  notes: The reader is tested only on files written to the dumps' description.
  citations:
    - &benz
      text: >-
        Benz, Hotho, Jäschke, Krause, Mitzlaff, Schmitz and Stumme (2010). The social bookmark and
        publication management system BibSonomy. The VLDB Journal 19(6).
      bibtex: |
        @article{benz2010bibsonomy,
          author = {Benz, Dominik and Hotho, Andreas and J{\"a}schke, Robert and Krause, Beate and Mitzlaff, Folke and Schmitz, Christoph and Stumme, Gerd},
          title = {The Social Bookmark and Publication Management System {BibSonomy}},
          journal = {The VLDB Journal},
          volume = {19},
          number = {6},
          year = {2010}
        }

bibsonomy-core5:
  <<: *bibsonomy
  title: Post-core 5 of BibSonomy's dump of April 2007
  dataset:
    path: resources/bibsonomy-core5
    format: bibsonomy
    if_missing: >-
      Sign the agreement at https://www.kde.cs.uni-kassel.de/bibsonomy/dumps/ and unpack the
      post-core 5 dump there.
  counts: {path: {users: 116, items: 361, tags: 412}}

bibsonomy-dc09:
  <<: *bibsonomy
  title: Task 2 of the ECML PKDD Discovery Challenge 2009, on BibSonomy
  dataset:
    path: resources/dc09/train
    format: bibsonomy
    test: {path: resources/dc09/test}
    fold_tags: true  # as the challenge scored them
    if_missing: >-
      Sign the agreement at https://www.kde.cs.uni-kassel.de/bibsonomy/dumps/ and unpack the
      training and test sets of task 2 of the 2009 Discovery Challenge there.
  counts: {path: {rows: 253615, users: 1185, items: 22389}}  # `fold_tags` merges tags

bibsonomy-core5-standin:
  title: Post-core 5 of TagRec's BibSonomy sample, up to April 2007
  task: tagging
  site: bibsonomy
  terms: For research, with a citation. The data is the University of Kassel's.
  notes: A stand-in for bibsonomy-core5. Its core has 9,831 rows, 114 users, 361 items and 389 tags.
  citations:
    - *benz
    - text: >-
        Kowald, Kopeinik and Lex (2017). The TagRec framework as a toolkit for the development of
        tag-based recommender systems. UMAP 2017 Adjunct.
      bibtex: |
        @inproceedings{kowald2017tagrec,
          author = {Kowald, Dominik and Kopeinik, Simone and Lex, Elisabeth},
          title = {The {TagRec} Framework as a Toolkit for the Development of Tag-Based Recommender Systems},
          booktitle = {Adjunct Publication of the 25th Conference on User Modeling, Adaptation and Personalization},
          year = {2017}
        }
  files:
    posts:
      url: https://raw.githubusercontent.com/learning-layers/TagRec/bc19b2d35ce9c1cea8a9e6959f8d935f27b34b24/data/csv/bib_core/bib_sample.txt
      sha256: 96d9a732fbe420c16d62ac574d9d8dede1abea1a609b0fda7b4c518c84efb52d
  recipe:
    function: crossfold.data.catalog.tag_conversions:select_earlier_taggings
    settings: {end: "2007-05-01"}
  dataset: {path: taggings.parquet, tag_separator: none, core: 5, stand_in: true}
  counts: {path: {rows: 55988}}  # before `core`

delicious-standin:
  <<: *hetrec
  title: Part of HetRec's Delicious set, as BoxGNN's training file
  site: delicious
  notes: >-
    A stand-in for hetrec-delicious: 80% of the posts, with only the tags that are used 15 times or
    more. It has no times, and its tags are numbers.
  files:
    taggings:
      url: https://raw.githubusercontent.com/critical88/BoxGNN/35a2dc12f9c6def58e5a9eb1148d86ee9ae2a152/data/delicious/train.txt
      sha256: 6e31febe4f49d7de1ade7b6931695060af5e60a7cb396527b0d8aec4ae152d36
  dataset: {path: taggings, columns: {user: userID, item: itemID, tag: tagID}, stand_in: true}
  counts: {path: {rows: 271417, users: 1837, items: 56431, tags: 3508}}

shadertoy:
  title: Tags that authors gave their shaders on Shadertoy, with titles and descriptions
  task: tagging
  site: shadertoy
  terms: Each shader is its author's, under Shadertoy's terms. Do not redistribute the tables.
  notes: Only its author tags an item, so every test item is new. Users are numbered by name.
  citations:
    - text: Rundlett (2024). Shadertoy shader backup. github.com/GabeRundlett/shadertoy-api-shaders.
      bibtex: |
        @misc{rundlett2024shadertoy,
          author = {Rundlett, Gabe},
          title = {Shadertoy Shader Backup},
          howpublished = {https://github.com/GabeRundlett/shadertoy-api-shaders},
          year = {2024}
        }
  recipe:
    function: crossfold.data.catalog.tag_conversions:convert_shadertoy
    repositories:
      shaders:
        url: https://github.com/GabeRundlett/shadertoy-api-shaders
        commit: 473790c705c469344a088f3b5204a902f4f79b30
        sha256: f69a2c6f401e37500a58c70de300992b350d3d98fc2daa83ee88b88b4d5efdb1
  dataset:
    path: taggings.parquet
    tag_separator: none
    items: {path: items.parquet}
    stand_in: true
  counts: {path: {rows: 101774, users: 4660, items: 32991, tags: 12468}}
