"""A launcher that runs jobs as run.sh does, and adds their CPU seconds and largest peak memory to a Markdown table.

Example:
  egs/demo/run.sh --cmd "python tests/benchmarks/meter.py costs.md"
"""

import resource
import subprocess
import sys
from pathlib import Path

table, *words = sys.argv[1:]
code = subprocess.call([Path(__file__).absolute().parents[2] / "utils/run.sh", *words])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
log = Path(next(word for word in words if word.endswith(".JOB.log")))
peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
job = f"{log.parents[1].name}: {log.name.removesuffix('.JOB.log')}"
with open(table, "a") as rows:
    print(f"| {job} | {used.ru_utime + used.ru_stime:.1f} s | {peak:.2f} GB |", file=rows)
sys.exit(code)
