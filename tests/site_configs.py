#!/usr/bin/env python3
"""Check that other sites' configurations load with the counts in the table of their README.

Usage: site_configs.py WEFT FOLDER. The files are only parsed: they name other people's hosts.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

weft, folder = sys.argv[1], Path(sys.argv[2])
rows = [line.split("|")[1:] for line in (folder / "README.md").read_text().splitlines() if re.match(r"\| \d\d \| \S+/", line)]
failed = 0
for number, _, _, nodes, gpus, _, partitions, *_ in rows:
    [config] = folder.glob(f"{number.strip()}*/*slurm.conf")
    done = subprocess.run([weft, "check", "--json", str(config)], capture_output=True, text=True, check=False)
    report = json.loads(done.stdout)
    sizes = {name: int(size) for name, size in map(str.split, partitions.replace("\\*", "").split(","))}
    expected = (0, int(nodes), int(gpus), sizes)
    actual = (done.returncode, report["nodes"], report["gpus"], report["partitions"])
    if actual != expected:
        failed += 1
        errors = [each for each in report["diagnostics"] if each["severity"] == "error"]
        print(f"FAIL {config}\n  expected {expected}\n  actual   {actual}\n  {errors}")
print(f"site-configs: {len(rows) - failed} passed, {failed} failed")
sys.exit(1 if failed or not rows else 0)
