# Cross-network stand-ins that a recipe builds from git repositories. docs/datasets.md describes them.
.dataset: &dataset
  source: {path: source.parquet}
  target: {path: target.parquet}
  items: {path: items.parquet}
  languages: [en]
  stand_in: true

congress-2021:
  title: Tweets of members of the US Congress, and the bills that they sponsor
  site: congress
  terms: >-
    The bills and the list of members are in the public domain. The tweets are under Twitter's
    terms. Do not redistribute the tables.
  notes: >-
    The built-in models were designed on other tables from these sources, which share ten months
    with this one.
  citations:
    - text: >-
        US Government Publishing Office. Bill status bulk data.
        https://www.govinfo.gov/bulkdata/BILLSTATUS
      bibtex: |
        @misc{billstatus,
          author = {{US Government Publishing Office}},
          title = {Bill status bulk data},
          url = {https://www.govinfo.gov/bulkdata/BILLSTATUS}
        }
    - text: >-
        aferrero23. Tweets of members of the US Congress.
        https://github.com/aferrero23/twitter-category-nlp
      bibtex: |
        @misc{congresstweets,
          author = {{aferrero23}},
          title = {Tweets of members of the US Congress},
          url = {https://github.com/aferrero23/twitter-category-nlp}
        }
  recipe:
    function: crossfold.data.recipes.congress:extract_congress
    selection: {max_posts: 110, item_fraction: 0.42}
    repositories:
      tweets:
        url: https://github.com/aferrero23/twitter-category-nlp
        commit: baa58cb8acfba53cb64d42ef08cde17aaccf6795
        sha256: 10b1e48aeea53a5365aade6725580eca23b6cb86ae2172067b4d8108b106a942
      bills:
        url: https://github.com/zli12321/CongressionalBill
        commit: d612b641798ec8dd93dc3c1fa1d470abe3bca198
        sha256: 5dba613c4402aa0cb44358aed52d4a2ab62434a8e076a847a945cbc8db2fc8ab
      legislators:
        url: https://github.com/unitedstates/congress-legislators
        commit: 02eba2d0e00b847e55445d096f10b82cca52d1da
        sha256: 9837f1142ef0fb40560859a06c4976e79bb91a490daa98ee05417afea8e53ebc
  dataset: {<<: *dataset, start: "2021-05-01"}
  counts:
    source: {rows: 57344, users: 401}
    target: {rows: 37814, users: 401, items: 4171}
    items: {rows: 4171}

amazon-kitchen-food-2013:
  title: Titles of the kitchen products that Amazon's users reviewed, and the foods that they reviewed
  site: amazon
  terms: >-
    For research, with a citation. Do not redistribute the tables.
  notes: >-
    The source file was filtered on its whole span, test periods included. The built-in models were
    designed on other tables from the same sources and months.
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
  recipe:
    function: crossfold.data.recipes.reviews:extract_amazon
    settings: {target_domain: 0}
    repositories:
      reviews:
        url: https://github.com/DiMarzioBian/ABXI
        commit: 72e52c9f85c740cb5dbdab11f7e5a70eb28ae00d
        sha256: 1d1f92e8cdfaa78988d425e31156d1526dd5e2c56de37679934aa5c53189c9a6
      titles:
        url: https://github.com/xhran2010/LLMCDSR
        commit: 5825e999d87c4b7f90448df17d05c5f9cea047ba
        sha256: 7a250cc30c838168a920f40cbf820b394d76d6539d61f10c62f43a1372fd2b6b
  dataset: {<<: *dataset, start: "2013-07-01"}
  counts:
    source: {rows: 23967, users: 2247}
    target: {rows: 15677, users: 2158, items: 5747}
    items: {rows: 4358}

lean-2021:
  title: Messages in the Lean prover's chat, and changes to the files of mathlib for Lean 3
  site: lean
  terms: >-
    Public posts, whose authors keep their rights. Do not redistribute the tables.
  notes: >-
    People are linked by display name. The built-in models were designed on 2024's chat.
  citations:
    - &lean_chat
      text: >-
        The Lean community. Archive of the Lean Zulip chat.
        https://github.com/leanprover-community/archive
      bibtex: |
        @misc{leanchat,
          author = {{The Lean community}},
          title = {Archive of the Lean Zulip chat},
          url = {https://github.com/leanprover-community/archive}
        }
    - &mathlib
      text: The mathlib Community (2020). The Lean mathematical library. CPP 2020.
      bibtex: |
        @inproceedings{mathlib2020,
          author = {{The mathlib Community}},
          title = {The {L}ean Mathematical Library},
          booktitle = {Proceedings of the 9th ACM SIGPLAN International Conference on Certified Programs and Proofs},
          year = {2020}
        }
  recipe:
    function: crossfold.data.recipes.software:extract_zulip
    settings: {files: 'src/.*\.lean'}
    selection: {max_posts: 500}
    repositories:
      chat:
        url: https://github.com/leanprover-community/archive
        commit: 0774fce02825b3f31dda6b594ebfc2d52b2a3cf5
        sha256: f42084b37ab722a20b7c3d2614cbbcbe681e45c4847cc34310dcced73e4f1654
      code:
        url: https://github.com/leanprover-community/mathlib
        commit: 65a1391a0106c9204fe45bc73a039f056558cb83
        sha256: 0ce5922c472cb2b8b473d697707f1f02db7d9da8a9950916f2effffc5d6000fd
        history: true
  dataset: {<<: *dataset, start: "2021-07-01"}
  counts:
    source: {rows: 49744, users: 471}
    target: {rows: 12286, users: 80, items: 2352}
    items: {rows: 2352}

lean-2025:
  title: Messages in the Lean prover's chat, and changes to the files of Mathlib for Lean 4
  site: lean
  terms: >-
    Public posts, whose authors keep their rights. Do not redistribute the tables.
  notes: >-
    People are linked by display name. The built-in models were designed on the 12 months before.
  citations:
    - *lean_chat
    - *mathlib
  recipe:
    function: crossfold.data.recipes.software:extract_zulip
    settings: {files: 'Mathlib/.*\.lean'}
    selection: {max_posts: 200}
    repositories:
      chat:
        url: https://github.com/leanprover-community/archive
        commit: 0774fce02825b3f31dda6b594ebfc2d52b2a3cf5
        sha256: f42084b37ab722a20b7c3d2614cbbcbe681e45c4847cc34310dcced73e4f1654
      code:
        url: https://github.com/leanprover-community/mathlib4
        commit: b4a18d6453839533b10534a138338cd821769d8f
        sha256: d43156b2d6723725009cdff67d98a2b327eec2e0375628868b93493606cd0989
        history: true
  dataset: {<<: *dataset, start: "2025-02-01"}
  counts:
    source: {rows: 58777, users: 977}
    target: {rows: 20603, users: 189, items: 6151}
    items: {rows: 6151}

qemu-2024:
  title: Replies on QEMU's mailing list, and changes to its files
  site: qemu
  terms: >-
    Public posts, whose authors keep their rights. Do not redistribute the tables.
  notes: >-
    People are linked by display name.
  citations:
    - text: >-
        The QEMU developers. The qemu-devel mailing list.
        https://lore.kernel.org/qemu-devel/
      bibtex: |
        @misc{qemudevel,
          author = {{The QEMU developers}},
          title = {The qemu-devel mailing list},
          url = {https://lore.kernel.org/qemu-devel/}
        }
  recipe:
    function: crossfold.data.recipes.software:extract_mailing_list
    settings: {files: '.*\.(c|h|inc|py|rs|rst|json)'}
    repositories:
      mail:
        url: https://github.com/linux-mailinglist-archives/qemu-devel.nongnu.org.1
        commit: 981f55046f85f11735e62a377bb2037a368994ba
        sha256: 5b95c7a0e5642be8892e988f7e17130daba61b79186ed0ceffd5f741f917e262
        history: true
      code:
        url: https://github.com/qemu/qemu
        commit: eea8fe61b8be8f3016e522e6af24924a0266ca95
        sha256: 74b1eb63056b4cf1c3109189516d29025dbba055062c083e4c09c4159428874c
        history: true
  dataset: {<<: *dataset, start: "2024-07-01"}
  counts:
    source: {rows: 24830, users: 291}
    target: {rows: 7119, users: 173, items: 2899}
    items: {rows: 2899}

netdev-2024:
  title: Replies on Linux's networking list, and the files that patches sent there change
  site: linux
  terms: >-
    Public posts, whose authors keep their rights. Do not redistribute the tables.
  notes: >-
    Both sides come from one mailing list.
  citations:
    - text: >-
        The Linux developers. The netdev mailing list.
        https://lore.kernel.org/netdev/
      bibtex: |
        @misc{netdev,
          author = {{The Linux developers}},
          title = {The netdev mailing list},
          url = {https://lore.kernel.org/netdev/}
        }
  recipe:
    function: crossfold.data.recipes.software:extract_patches
    repositories:
      mail:
        url: https://github.com/linux-mailinglist-archives/netdev.vger.kernel.org.1
        commit: 9d3bb1932451984e60690a0e798f9e3f8e023167
        sha256: 7eddb49bdad666be773952f3909249a38bf21b3a742e88d601ebd789354c1f9a
        history: true
  dataset: {<<: *dataset, start: "2024-07-01"}
  counts:
    source: {rows: 35907, users: 686}
    target: {rows: 38114, users: 440, items: 5858}
    items: {rows: 5855}

bitcoin-2020:
  title: Comments on Bitcoin Core's issues and pull requests, and the files that people review
  site: bitcoin
  terms: >-
    Public posts, whose authors keep their rights. Do not redistribute the tables.
  notes: >-
    Both sides come from one GitHub project.
  citations:
    - text: >-
        The Bitcoin Core contributors. Issues and pull requests of Bitcoin Core.
        https://github.com/bitcoin/bitcoin
      bibtex: |
        @misc{bitcoinmetadata,
          author = {{The Bitcoin Core contributors}},
          title = {Issues and pull requests of Bitcoin Core},
          url = {https://github.com/bitcoin/bitcoin}
        }
  recipe:
    function: crossfold.data.recipes.software:extract_code_reviews
    settings: {files: '(issues|pulls)/(1[6-9]|2[0-2])\d{3}\.json'}
    repositories:
      metadata:
        url: https://github.com/bitcoin-data/github-metadata-backup-bitcoin-bitcoin
        commit: 4a14421abc8b22780cf35776ebe36b77bda271c8
        sha256: 5989dbd8338b114070d249c249ecea66d7ac195e25e068489adf04553ddce058
  dataset: {<<: *dataset, start: "2020-07-01"}
  counts:
    source: {rows: 14157, users: 163}
    target: {rows: 9389, users: 110, items: 777}
    items: {rows: 774}

steam-2017:
  title: Reviews of action games on Steam, and the other games that their authors reviewed
  site: steam
  terms: >-
    Public posts, whose authors keep their rights. Do not redistribute the tables.
  notes: >-
    Too sparse for a verdict in the paper's experiments. The games were chosen by a later rating.
    The built-in models were designed on the 12 months before.
  citations:
    - text: >-
        woctezuma. Steam reviews data.
        https://github.com/woctezuma/steam-reviews-data
      bibtex: |
        @misc{steamreviews,
          author = {{woctezuma}},
          title = {Steam reviews data},
          url = {https://github.com/woctezuma/steam-reviews-data}
        }
  recipe:
    function: crossfold.data.recipes.reviews:extract_steam
    settings: {source_genre: Action}
    selection: {min_posts: 2}
    repositories:
      reviews:
        url: https://github.com/woctezuma/steam-reviews-data
        commit: a96411fdc4d31eaa32ad9ef4ba0f7db8b253d65e
        sha256: d6c3dc6b3e8f5c34501e01ef3399b76c0b326166f103ca04d861160a73c1dbc7
      games:
        url: https://github.com/woctezuma/steam-api-data
        commit: d86b88928042eca42294717fc8f33a1ab1562338
        sha256: 8854ddec1d28215dd2787db5a83f44872fb46c2b06077a292afd031fa87c5b72
  dataset: {<<: *dataset, start: "2017-03-01"}
  counts:
    source: {rows: 11931, users: 4228}
    target: {rows: 4442, users: 1707, items: 596}
    items: {rows: 596}
