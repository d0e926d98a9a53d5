#!/usr/bin/env bash
# Runs the linters, the type checker and the tests, installing them first if need be. Arguments go to pytest.
set -euo pipefail
# shellcheck source=utils/environment.sh
. "$(dirname -- "$0")/../utils/environment.sh"
use_installation ".[test]" irosis ruff shellcheck mypy lint-imports pytest
cd "$IROSIS_ROOT"

ruff check .
ruff format --check .
find . -type d \( -name .venv -o -name .git -o -name build -o -name exp -o -name data \) -prune -o \
  -type f \( -name '*.sh' -o -path ./.ci/run \) -exec shellcheck --external-sources {} +
mypy irosis_bin local setup.py
lint-imports
OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 pytest -n 2 --dist=loadgroup "$@"
