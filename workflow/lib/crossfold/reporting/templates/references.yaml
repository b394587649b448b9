# BibTeX fields, by key. `type` is inproceedings unless it is given. An entry is listed if a study
# runs a built-in model or reproduces a paper in its `cited_for`.
perera2017crossnetwork:
  cited_for: [cross_network, proposed, proposed_as_printed, acnrs, timemf, timepop, tbknn]
  author: Perera, Dilruk and Zimmermann, Roger
  title: Exploring the use of Time-Dependent Cross-Network Information for Personalized Recommendations
  booktitle: ACM Multimedia
  year: 2017
gueye2013foldcons:
  cited_for: [foldcons, strec]
  type: misc
  author: Gueye, Modou and Abdessalem, Talel and Naacke, Hubert
  title: Improving tag recommendation by folding in more consistency
  howpublished: arXiv:1309.7517
  year: 2013
yan2015unified:
  cited_for: [unified, unified_decay]
  author: Yan, Ming and Sang, Jitao and Xu, Changsheng
  title: Unified {YouTube} Video Recommendation via Cross-network Collaboration
  booktitle: International Conference on Multimedia Retrieval (ICMR)
  year: 2015
zhao2011twitter:
  cited_for: [proposed, proposed_as_printed, acnrs, unified]
  author: >-
    Zhao, Wayne Xin and Jiang, Jing and Weng, Jianshu and He, Jing and Lim, Ee-Peng and
    Yan, Hongfei and Li, Xiaoming
  title: Comparing {Twitter} and Traditional Media Using Topic Models
  booktitle: European Conference on Information Retrieval (ECIR)
  pages: 338--349
  year: 2011
steck2019ease:
  cited_for: [ease]
  author: Steck, Harald
  title: Embarrassingly Shallow Autoencoders for Sparse Data
  booktitle: The World Wide Web Conference (WWW)
  pages: 3251--3257
  year: 2019
aiolli2013topn:
  cited_for: [itemknn]
  author: Aiolli, Fabio
  title: Efficient Top-{N} Recommendation for Very Large Scale Binary Rated Datasets
  booktitle: ACM Conference on Recommender Systems (RecSys)
  pages: 273--280
  year: 2013
hu2008implicit:
  cited_for: [ials, timemf]
  author: Hu, Yifan and Koren, Yehuda and Volinsky, Chris
  title: Collaborative Filtering for Implicit Feedback Datasets
  booktitle: IEEE International Conference on Data Mining (ICDM)
  doi: 10.1109/ICDM.2008.22
  year: 2008
rendle2009bpr:
  cited_for: [bpr]
  author: Rendle, Steffen and Freudenthaler, Christoph and Gantner, Zeno and Schmidt-Thieme, Lars
  title: "{BPR}: {Bayesian} Personalized Ranking from Implicit Feedback"
  booktitle: Conference on Uncertainty in Artificial Intelligence (UAI)
  pages: 452--461
  year: 2009
paudel2017rp3beta:
  cited_for: [rp3beta]
  type: article
  author: Paudel, B. and Christoffel, F. and Newell, C. and Bernstein, A.
  title: Updatable, Accurate, Diverse, and Scalable Recommendations for Interactive Applications
  journal: ACM Transactions on Interactive Intelligent Systems
  volume: 7
  number: 1
  doi: 10.1145/2955101
  year: 2017
shen2021gfcf:
  cited_for: [gfcf]
  author: Shen, Y. and Wu, Y. and Zhang, Y. and Shan, C. and Zhang, J. and Letaief, K. B. and Li, D.
  title: How Powerful is Graph Convolution for Recommendation?
  booktitle: ACM International Conference on Information and Knowledge Management (CIKM)
  pages: 1619--1629
  year: 2021
choi2021slist:
  cited_for: [slist]
  author: Choi, Minjin and Kim, Jinhong and Lee, Joonseok and Shim, Hyunjung and Lee, Jongwuk
  title: Session-aware Linear Item-Item Models for Session-based Recommendation
  booktitle: The Web Conference (WWW)
  pages: 2186--2197
  year: 2021
singh2008cmf:
  cited_for: [cmf]
  author: Singh, Ajit P. and Gordon, Geoffrey J.
  title: Relational Learning via Collective Matrix Factorization
  booktitle: ACM SIGKDD International Conference on Knowledge Discovery and Data Mining (KDD)
  pages: 650--658
  year: 2008
man2017emcdr:
  cited_for: [emcdr]
  author: Man, Tong and Shen, Huawei and Jin, Xiaolong and Cheng, Xueqi
  title: "Cross-Domain Recommendation: An Embedding and Mapping Approach"
  booktitle: International Joint Conference on Artificial Intelligence (IJCAI)
  pages: 2464--2470
  year: 2017
kang2018sasrec:
  cited_for: [sasrec]
  author: Kang, Wang-Cheng and McAuley, Julian
  title: Self-Attentive Sequential Recommendation
  booktitle: IEEE International Conference on Data Mining (ICDM)
  year: 2018
he2020lightgcn:
  cited_for: [lightgcn]
  author: He, Xiangnan and Deng, Kuan and Wang, Xiang and Li, Yan and Zhang, Yongdong and Wang, Meng
  title: "{LightGCN}: Simplifying and Powering Graph Convolution Network for Recommendation"
  booktitle: International ACM SIGIR Conference
  doi: 10.1145/3397271.3401063
  year: 2020
rendle2010pitf:
  cited_for: [pitf, pitf_textbook]
  author: Rendle, Steffen and Schmidt-Thieme, Lars
  title: Pairwise Interaction Tensor Factorization for Personalized Tag Recommendation
  booktitle: ACM International Conference on Web Search and Data Mining (WSDM)
  pages: 81--90
  year: 2010
hotho2006folkrank:
  cited_for: [folkrank]
  author: Hotho, Andreas and J{\"a}schke, Robert and Schmitz, C. and Stumme, Gerd
  title: "Information Retrieval in Folksonomies: Search and Ranking"
  booktitle: European Semantic Web Conference (ESWC)
  pages: 411--426
  year: 2006
jaschke2007tags:
  cited_for: [popular_user, popular_item, popular_mix, folkrank]
  author: >-
    J{\"a}schke, Robert and Marinho, Leandro Balby and Hotho, Andreas and Schmidt-Thieme, Lars and
    Stumme, Gerd
  title: Tag Recommendations in Folksonomies
  booktitle: "Knowledge Discovery in Databases: PKDD"
  pages: 506--514
  year: 2007
kowald2014bll:
  cited_for: [bll_mp]
  author: Kowald, D. and Seitlinger, P. and Trattner, C. and Ley, T.
  title: "Long Time No See: The Probability of Reusing Tags as a Function of Frequency and Recency"
  booktitle: Companion of the International Conference on World Wide Web (WWW)
  year: 2014
