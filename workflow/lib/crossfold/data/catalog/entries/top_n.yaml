# Top-N benchmarks with a fixed test table. catalog/entry.py describes the fields.
.sources:
  - &bars github.com/reczoo/BARS, gowalla_m1.csv
  - &dacrema Ferrari Dacrema et al. (TOIS 2021), online appendix, Table 18

lightgcn-gowalla:
  title: Check-ins on Gowalla, as split for NGCF and LightGCN
  site: gowalla
  terms: The repository states no licence. Download the files from it, and do not redistribute them.
  notes: There is no validation file, and LightGCN's reference code stops early on the test.
  citations:
    - text: >-
        He, Deng, Wang, Li, Zhang and Wang (2020). LightGCN: simplifying and powering graph
        convolution network for recommendation. SIGIR 2020.
      bibtex: |
        @inproceedings{he2020lightgcn,
          author = {He, Xiangnan and Deng, Kuan and Wang, Xiang and Li, Yan and Zhang, Yongdong and Wang, Meng},
          title = {{LightGCN}: Simplifying and Powering Graph Convolution Network for Recommendation},
          booktitle = {Proceedings of the 43rd International ACM SIGIR Conference on Research and Development in Information Retrieval},
          year = {2020}
        }
    - text: >-
        Cho, Myers and Leskovec (2011). Friendship and mobility: user movement in location-based
        social networks. KDD 2011.
      bibtex: |
        @inproceedings{cho2011friendship,
          author = {Cho, Eunjoon and Myers, Seth A. and Leskovec, Jure},
          title = {Friendship and Mobility: User Movement in Location-Based Social Networks},
          booktitle = {Proceedings of the 17th ACM SIGKDD International Conference on Knowledge Discovery and Data Mining},
          year = {2011}
        }
  files:
    train:
      url: https://raw.githubusercontent.com/kuandeng/LightGCN/b067ec05f16a24e0e1efe63cd82385f0c469af20/Data/gowalla/train.txt
      sha256: 7244696fdeb23911319cf7b689f2e15a3c4c92549c873a5677b44e3f13cc3e62
    test:
      url: https://raw.githubusercontent.com/kuandeng/LightGCN/b067ec05f16a24e0e1efe63cd82385f0c469af20/Data/gowalla/test.txt
      sha256: 099a2a73924e4b754dc6efd730d764f492321b53c38eb93298850c83acf57be3
  dataset:
    target: {path: train, format: sequences}
    test: {path: test, format: sequences}
  counts:
    target: {rows: 810128, users: 29858, items: 40981}
    test: {rows: 217242}
  experiment: {splitter: given}
  metrics: [recall@20, ndcg@20]
  published:
    - {model: itemknn, source: *bars, scores: {recall@20: 0.1570, ndcg@20: 0.1214}}
    - {model: bpr, source: *bars, scores: {recall@20: 0.1627, ndcg@20: 0.1378}}
    - {model: SLIM, source: *bars, scores: {recall@20: 0.1699, ndcg@20: 0.1382}}
    - {model: ease, source: *bars, scores: {recall@20: 0.1765, ndcg@20: 0.1467}}
    - {model: lightgcn, source: *bars, scores: {recall@20: 0.1820, ndcg@20: 0.1547}}
    - {model: gfcf, source: *bars, scores: {recall@20: 0.1849, ndcg@20: 0.1518}}
    - {model: SimpleX, source: *bars, scores: {recall@20: 0.1872, ndcg@20: 0.1557}}

citeulike-t:
  title: Articles saved on CiteULike, with up to ten of each user for training
  site: citeulike
  terms: The data has no licence of its own. Cite its authors, and do not redistribute it.
  citations:
    - text: >-
        Wang, Chen and Li (2013). Collaborative topic regression with social regularization for tag
        recommendation. IJCAI 2013.
      bibtex: |
        @inproceedings{wang2013collaborative,
          author = {Wang, Hao and Chen, Binyi and Li, Wu-Jun},
          title = {Collaborative Topic Regression with Social Regularization for Tag Recommendation},
          booktitle = {Proceedings of the 23rd International Joint Conference on Artificial Intelligence},
          year = {2013}
        }
    - text: >-
        Ferrari Dacrema, Boglio, Cremonesi and Jannach (2021). A troubling analysis of
        reproducibility and progress in recommender systems research. ACM TOIS 39(2).
      bibtex: |
        @article{dacrema2021troubling,
          author = {Ferrari Dacrema, Maurizio and Boglio, Simone and Cremonesi, Paolo and Jannach, Dietmar},
          title = {A Troubling Analysis of Reproducibility and Progress in Recommender Systems Research},
          journal = {ACM Transactions on Information Systems},
          volume = {39},
          number = {2},
          year = {2021}
        }
  files:
    target:
      url: https://raw.githubusercontent.com/MaurizioFD/RecSys2019_DeepLearning_Evaluation/f5618c65573c5b220713775bdd56971663de9828/Conferences/KDD/CollaborativeVAE_github/data/citeulike-t/cf-train-10-users.dat
      sha256: 5c459068b822f9889909e784592d2f3d1a387c7cac1a8dd919afc526c32dfdc7
    test:
      url: https://raw.githubusercontent.com/MaurizioFD/RecSys2019_DeepLearning_Evaluation/f5618c65573c5b220713775bdd56971663de9828/Conferences/KDD/CollaborativeVAE_github/data/citeulike-t/cf-test-10-users.dat
      sha256: bbe490d0ef560c59e74416160c053c4ce90788d1b6e76f650a78131a2c7f9249
  recipe: {function: "crossfold.data.catalog.conversions:convert_citeulike"}
  dataset:
    target: {path: target.parquet}
    test: {path: test.parquet}
  counts:
    target: {rows: 53399, users: 7947}
    test: {rows: 81461, users: 2598}
  experiment: {splitter: given}
  metrics: [recall@50]
  published:
    - {model: popular, source: *dacrema, scores: {recall@50: 0.0578}}
    - {model: bpr, source: *dacrema, scores: {recall@50: 0.1551}}
    - {model: rp3beta, source: *dacrema, scores: {recall@50: 0.2073}}
    - {model: SLIM, source: *dacrema, scores: {recall@50: 0.2102}}
    - {model: ease, source: *dacrema, scores: {recall@50: 0.2130}}
    - {model: itemknn, source: *dacrema, scores: {recall@50: 0.2133}}
    - {model: P3alpha, source: *dacrema, scores: {recall@50: 0.2276}}
    - {model: ials, source: *dacrema, scores: {recall@50: 0.2338}}
