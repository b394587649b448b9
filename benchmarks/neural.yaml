# The PyTorch peers. RecBole's pin of ray needs Python 3.11.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - recbole==1.2.1
      - rectools[torch]==0.19.0
      - scipy==1.17.1
      - torch==2.16.0
