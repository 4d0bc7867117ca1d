"""Print a pip constraint that pins each dependency in pyproject.toml to the lowest version admitted."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for group in (project["dependencies"], *(extras[name] for name in ("train", "onnx", "openspiel", "web"))):
    for requirement in group:
        if not requirement.startswith("mexitrain["):
            print("==".join(re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()))
