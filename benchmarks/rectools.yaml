# RecTools needs older versions of Python, NumPy and pandas than crossfold does.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - annotated-types==0.9.0
      - attrs==23.2.0
      - fastrlock==0.8.4
      - numpy==1.26.4
      - pandas==2.3.3
      - pm-implicit==0.7.3
      - pydantic==2.14.4
      - pydantic-core==2.50.5
      - python-dateutil==4.0.0
      - pytz==2026.6
      - rectools==0.19.0
      - scipy==1.17.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - typeguard==4.8.0
      - typing-inspection==0.4.5
      - typing-extensions==4.16.0
      - tzdata==2026.6
