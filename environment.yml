# From this folder: conda env create -f environment.yml && conda activate kmeans-toolkit
name: kmeans-toolkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - -r requirements/main.lock # the same pins as .venv, with JupyterLab and the poker extra
      - -e .
