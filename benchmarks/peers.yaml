# The benchmarks run here: implicit and omikuji have no build for Python 3.15.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - --requirement ../envs/requirements.txt
      - --requirement ../envs/requirements-encoder.txt
      - --requirement ../envs/requirements-neural.txt
      - implicit==0.7.3
      - omikuji==0.5.2
      - tomotopy==0.14.0
