# Cross-domain benchmarks, each named for its target and then its source domain.
.cross_domain: &cross_domain
  site: amazon
  terms: The repository has the MIT licence. The data derives from McAuley's Amazon reviews of 2014.
  metrics: [ndcg@10, hit_rate@10]

.cdrib: &cdrib
  <<: *cross_domain
  notes: >-
    Only user ids below 2179 name the same person in both domains, so the source's other users get
    its name as a prefix. A cold-start user's rows are divided between validation and test.
  citations:
    - text: >-
        Cao, Sheng, Cong, Liu and Wang (2022). Cross-domain recommendation to cold-start users via
        variational information bottleneck. ICDE 2022.
      bibtex: |
        @inproceedings{cao2022cdrib,
          author = {Cao, Jiangxia and Sheng, Jiawei and Cong, Xin and Liu, Tingwen and Wang, Bin},
          title = {Cross-Domain Recommendation to Cold-Start Users via Variational Information Bottleneck},
          booktitle = {Proceedings of the 38th IEEE International Conference on Data Engineering},
          year = {2022}
        }
  experiment:
    splitter: given
    refit: false
    validation_history: false
    sampled_negatives: 999
    sampling: with_replacement

.disencdr: &disencdr
  <<: *cross_domain
  notes: All users are in both domains. There is no validation file.
  citations:
    - text: >-
        Cao, Lin, Cong, Ya, Liu and Wang (2022). DisenCDR: learning disentangled representations
        for cross-domain recommendation. SIGIR 2022.
      bibtex: |
        @inproceedings{cao2022disencdr,
          author = {Cao, Jiangxia and Lin, Xixun and Cong, Xin and Ya, Jing and Liu, Tingwen and Wang, Bin},
          title = {{DisenCDR}: Learning Disentangled Representations for Cross-Domain Recommendation},
          booktitle = {Proceedings of the 45th International ACM SIGIR Conference on Research and Development in Information Retrieval},
          year = {2022}
        }
  experiment: {splitter: given, sampled_negatives: 999, sampling: with_replacement}

.layout: &layout {header: false, columns: {user: 1, item: 2}}

.training_files:
  - &game
    url: https://raw.githubusercontent.com/cjx96/CDRIB/bd9894565ce06e9ab187f8a52ba03919aaee5e13/dataset/game_video/train.txt
    sha256: 758f443fde7211f7253d22999d4c94eb6a07ba10661d38ef3a72a5c78c70105f
  - &video
    url: https://raw.githubusercontent.com/cjx96/CDRIB/bd9894565ce06e9ab187f8a52ba03919aaee5e13/dataset/video_game/train.txt
    sha256: fcba16c5d28a052ae4251d5db055397fac34cb9a6bba36506d195982aacae887
  - &sport
    url: https://raw.githubusercontent.com/cjx96/DisenCDR/4e6d60bad4d5185c99ab60423b48f87f88aa03a3/dataset/sport_phone/train.txt
    sha256: c55f3f576465795163f45cdb6df9484626dfbb12799393a7d06e4401cfcb6f3a
  - &phone
    url: https://raw.githubusercontent.com/cjx96/DisenCDR/4e6d60bad4d5185c99ab60423b48f87f88aa03a3/dataset/phone_sport/train.txt
    sha256: d38cd0da5379bbec03a19cc3eb95a8b52caeeb179dfb515ba2d894b1e193572d

cdrib-game-video:
  <<: *cdrib
  title: Cold-start users of Amazon's game domain, from the video domain
  files:
    target: *game
    source: *video
    validation:
      url: https://raw.githubusercontent.com/cjx96/CDRIB/bd9894565ce06e9ab187f8a52ba03919aaee5e13/dataset/game_video/valid.txt
      sha256: e6dace5c64d53c0df3b09ed606a530b22d5147da068c0ae4e5bf8f805381a973
    test:
      url: https://raw.githubusercontent.com/cjx96/CDRIB/bd9894565ce06e9ab187f8a52ba03919aaee5e13/dataset/game_video/test.txt
      sha256: b61703adcb7c9b0a8e4b61c865b650aee05b84fba7e15d690f0b50df3aa85bdc
  dataset:
    target: {<<: *layout, path: target}
    validation: {<<: *layout, path: validation}
    test: {<<: *layout, path: test}
    source_domains: {video: {<<: *layout, path: source}}
    shared_users_below: 2179
  counts:
    target: {rows: 155036, users: 24799, items: 12319}
    validation: {rows: 1381}
    test: {rows: 1304}
    video: {rows: 156091}

cdrib-video-game:
  <<: *cdrib
  title: Cold-start users of Amazon's video domain, from the game domain
  files:
    target: *video
    source: *game
    validation:
      url: https://raw.githubusercontent.com/cjx96/CDRIB/bd9894565ce06e9ab187f8a52ba03919aaee5e13/dataset/video_game/valid.txt
      sha256: 2da785b3a1e7e1dbb4c0fcc35e47ea8654b7c4dbd4313f808da2a4e346cde812
    test:
      url: https://raw.githubusercontent.com/cjx96/CDRIB/bd9894565ce06e9ab187f8a52ba03919aaee5e13/dataset/video_game/test.txt
      sha256: ba2cb882b8369635a2d72703f4ccbd961475064479c8727ef7cc3d973e800abd
  dataset:
    target: {<<: *layout, path: target}
    validation: {<<: *layout, path: validation}
    test: {<<: *layout, path: test}
    source_domains: {game: {<<: *layout, path: source}}
    shared_users_below: 2179
  counts:
    target: {rows: 156091, users: 19240, items: 8751}
    validation: {rows: 1435}
    test: {rows: 1458}
    game: {rows: 155036}

disencdr-sport-phone:
  <<: *disencdr
  title: Amazon's sport domain, with the same users' phone domain
  files:
    train: *sport
    source: *phone
    test:
      url: https://raw.githubusercontent.com/cjx96/DisenCDR/4e6d60bad4d5185c99ab60423b48f87f88aa03a3/dataset/sport_phone/test.txt
      sha256: 5ff3bc25da94612e7a35672edba277c4acc497cc8d87d268bca891e64dc98640
  dataset:
    target: {<<: *layout, path: train}
    test: {<<: *layout, path: test}
    source_domains: {phone: {<<: *layout, path: source}}
  counts:
    target: {rows: 50558, users: 4998, items: 20845}
    test: {rows: 3698}
    phone: {rows: 42446}

disencdr-phone-sport:
  <<: *disencdr
  title: Amazon's phone domain, with the same users' sport domain
  files:
    train: *phone
    source: *sport
    test:
      url: https://raw.githubusercontent.com/cjx96/DisenCDR/4e6d60bad4d5185c99ab60423b48f87f88aa03a3/dataset/phone_sport/test.txt
      sha256: 1665b2846c5011ca870ff79bcfb3cc632aa3eeaa6ea9853ee45549ac0858b444
  dataset:
    target: {<<: *layout, path: train}
    test: {<<: *layout, path: test}
    source_domains: {sport: {<<: *layout, path: source}}
  counts:
    target: {rows: 42446, users: 4998, items: 13655}
    test: {rows: 3999}
    sport: {rows: 50558}
