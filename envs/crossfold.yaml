# The jobs' environment under --software-deployment-method conda, with gensim for `lda`.
# A test keeps these pins equal to requirements.txt.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - gensim==4.4.0
  - numpy==2.5.5
  - scipy==1.18.1
  - pip
  - pip:
      - annotated-types==0.9.0
      - jinja2==3.1.6
      - jsonschema==4.26.0
      - lazy-loader==0.6
      - matplotlib==3.11.2
      - numba==0.68.1
      - optuna==5.1.0
      - pandas==3.1.2
      - pillow==13.1.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - requests==2.34.2
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - typer==0.37.1
