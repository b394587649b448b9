# What all names that start with `amazon2014-` share. catalog/amazon.py adds the other fields.
.amazon2014:
  site: amazon
  terms: For research, with a citation. The publisher states no licence.
  notes: >-
    Each category is its 5-core over all years, so its users and items were chosen with the test
    periods in view. Times are whole days.
  citations:
    - text: >-
        McAuley, Targett, Shi and van den Hengel (2015). Image-based recommendations on styles and
        substitutes. SIGIR 2015.
      bibtex: |
        @inproceedings{mcauley2015image,
          author = {McAuley, Julian and Targett, Christopher and Shi, Qinfeng and van den Hengel, Anton},
          title = {Image-Based Recommendations on Styles and Substitutes},
          booktitle = {Proceedings of the 38th International ACM SIGIR Conference on Research and Development in Information Retrieval},
          year = {2015}
        }
    - text: >-
        He and McAuley (2016). Ups and downs: modeling the visual evolution of fashion trends with
        one-class collaborative filtering. WWW 2016.
      bibtex: |
        @inproceedings{he2016ups,
          author = {He, Ruining and McAuley, Julian},
          title = {Ups and Downs: Modeling the Visual Evolution of Fashion Trends with One-Class Collaborative Filtering},
          booktitle = {Proceedings of the 25th International Conference on World Wide Web},
          year = {2016}
        }
