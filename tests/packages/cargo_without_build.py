#!/usr/bin/env python3
"""Stands in for cargo, so that maturin packs BUILT_BINARY and does not spend minutes on building it again."""

import json
import os
import subprocess
import sys

if sys.argv[1] != "rustc":
    os.execvp("cargo", ["cargo", *sys.argv[1:]])

manifest = sys.argv[sys.argv.index("--manifest-path") + 1]
metadata = subprocess.check_output(
    ["cargo", "metadata", "--no-deps", "--format-version=1", "--manifest-path", manifest]
)
[package] = json.loads(metadata)["packages"]
[target] = [target for target in package["targets"] if target["kind"] == ["bin"]]
binary = os.environ["BUILT_BINARY"]
artifact = {
    "reason": "compiler-artifact",
    "package_id": package["id"],
    "manifest_path": package["manifest_path"],
    "target": target,
    "profile": {"opt_level": "0", "debuginfo": 0, "debug_assertions": True, "overflow_checks": True, "test": False},
    "features": [],
    "filenames": [binary],
    "executable": binary,
    "fresh": True,
}
print(json.dumps(artifact))
