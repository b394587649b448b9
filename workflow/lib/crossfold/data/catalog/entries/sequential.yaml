# Next-item benchmarks, as prepared for S3-Rec. catalog/entry.py describes the fields.
.s3rec: &s3rec
  terms: The repository states no licence. Download the files from it, and do not redistribute them.
  notes: >-
    Items are numbered by their first appearance in the file, test items included, so a model must
    not use the numbers.
  citations:
    - text: >-
        Zhou, Wang, Zhao, Zhu, Wang, Zhang, Wang and Wen (2020). S3-Rec: self-supervised learning
        for sequential recommendation with mutual information maximization. CIKM 2020.
      bibtex: |
        @inproceedings{zhou2020s3rec,
          author = {Zhou, Kun and Wang, Hui and Zhao, Wayne Xin and Zhu, Yutao and Wang, Sirui and Zhang, Fuzheng and Wang, Zhongyuan and Wen, Ji-Rong},
          title = {{S3-Rec}: Self-Supervised Learning for Sequential Recommendation with Mutual Information Maximization},
          booktitle = {Proceedings of the 29th ACM International Conference on Information and Knowledge Management},
          year = {2020}
        }
  dataset:
    target: &sequences {path: sequences, format: sequences}
  experiment: {splitter: leave_last_out, refit: false}
  metrics: [ndcg@10, hit_rate@10]

.attributes: &attributes
  dataset: {target: *sequences, attributes: {path: attributes}}

.sources:
  - &s3rec_table github.com/RUCAIBox/CIKM2020-S3Rec, all_rank.PNG
  - &rectools github.com/blondered/transformer_benchmark, README.md
  - &bsarec github.com/yehjin-shin/BSARec, logs in src/output
  - &wearec github.com/xhy963319431/WEARec, logs in src/output

s3rec-beauty: &beauty
  <<: *s3rec
  title: Sequences of Amazon Beauty reviews
  site: amazon
  files:
    sequences: &beauty_file
      url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/Beauty.txt
      sha256: 226cce9c3105299ca0db9615d7d3fb32b3175e90da43100ae352599f0f0107b8
  counts: {target: {rows: 198502, users: 22363, items: 12101}}
  published:
    - {model: SASRec with its original loss, source: *s3rec_table, scores: {hit_rate@10: 0.0605, ndcg@10: 0.0318}}
    - {model: S3-Rec, source: *s3rec_table, scores: {hit_rate@10: 0.0647, ndcg@10: 0.0327}}
    - {model: TIGER, source: *rectools, scores: {hit_rate@10: 0.0648, ndcg@10: 0.0384}}
    - {model: sasrec, source: *rectools, scores: {hit_rate@10: 0.0921, ndcg@10: 0.0531}}
    - {model: BSARec, source: *bsarec, scores: {hit_rate@10: 0.1008, ndcg@10: 0.0611}}
    - {model: WEARec, source: *wearec, scores: {hit_rate@10: 0.1041, ndcg@10: 0.0614}}

s3rec-beauty-attributes:
  <<: [*attributes, *beauty]
  title: s3rec-beauty with its items' attributes
  files:
    sequences: *beauty_file
    attributes:
      url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/Beauty_item2attributes.json
      sha256: 129e40f67486f6877eff0f5318cfa8530ee8ac23d8b0d1de04e1bb7a2ba0b2d4

s3rec-sports: &sports
  <<: *s3rec
  title: Sequences of Amazon Sports and Outdoors reviews
  site: amazon
  files:
    sequences: &sports_file
      url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/Sports_and_Outdoors.txt
      sha256: 2a095e0648872beb9982408958290f5d655db5be2911c3756b5446de9f0b8de2
  counts: {target: {rows: 296337, users: 35598, items: 18357}}
  published:
    - {model: SASRec with its original loss, source: *s3rec_table, scores: {hit_rate@10: 0.0350, ndcg@10: 0.0192}}
    - {model: S3-Rec, source: *s3rec_table, scores: {hit_rate@10: 0.0385, ndcg@10: 0.0204}}
    - {model: TIGER, source: *rectools, scores: {hit_rate@10: 0.0400, ndcg@10: 0.0225}}
    - {model: sasrec, source: *rectools, scores: {hit_rate@10: 0.0569, ndcg@10: 0.0314}}
    - {model: WEARec, source: *wearec, scores: {hit_rate@10: 0.0631, ndcg@10: 0.0367}}

s3rec-sports-attributes:
  <<: [*attributes, *sports]
  title: s3rec-sports with its items' attributes
  files:
    sequences: *sports_file
    attributes:
      url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/Sports_and_Outdoors_item2attributes.json
      sha256: 7fb10733ac4f1811384a52144cdefa7fcc7536fa80a7232c5da9bd789155c34b

s3rec-lastfm: &lastfm
  <<: *s3rec
  title: Sequences of artists tagged on Last.fm
  site: lastfm
  files:
    sequences: &lastfm_file
      url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/LastFM.txt
      sha256: 9ded486adb5b0fe9dc761950afa0a9a05e93ff018992e0c52bf11afec529f802
  counts: {target: {rows: 52551, users: 1090, items: 3646}}
  published:
    - {model: SASRec with its original loss, source: *s3rec_table, scores: {hit_rate@10: 0.0688, ndcg@10: 0.0390}}
    - {model: S3-Rec, source: *s3rec_table, scores: {hit_rate@10: 0.0743, ndcg@10: 0.0427}}
    - {model: BSARec, source: *bsarec, scores: {hit_rate@10: 0.0807, ndcg@10: 0.0435}}
    - {model: WEARec, source: *wearec, scores: {hit_rate@10: 0.0899, ndcg@10: 0.0465}}

s3rec-lastfm-attributes:
  <<: [*attributes, *lastfm]
  title: s3rec-lastfm with its items' attributes
  files:
    sequences: *lastfm_file
    attributes:
      url: https://raw.githubusercontent.com/RUCAIBox/CIKM2020-S3Rec/2a81540ae18615d88ef88227b0c066e5b74781e5/data/LastFM_item2attributes.json
      sha256: a4ccd678dc9ff6d43fe5073f491db5c9b02eb98dfa4f8c0382913a784be217ef
