"""Run `mexitrain compile`, then print each kernel that Python calls and that it has not used."""

import ast
import importlib

from mexitrain_env.bots.compiled import SCORER
from mexitrain_env.cli.main import main
from mexitrain_env.core.jit import Kernel
from tests.support import ROOT

SLOW_TO_IMPORT = {"openspiel", "policies", "reports", "sb3", "web"}


def kernels_called_from_python(package, folder):
    for path in (ROOT / folder).rglob("*.py"):
        source = path.read_text()
        if "import torch" in source or path.stem.startswith("__") or SLOW_TO_IMPORT & {*path.parts}:
            continue
        name = ".".join([package, *path.relative_to(ROOT / folder).with_suffix("").parts])
        names = vars(importlib.import_module(name))
        for function in ast.walk(ast.parse(source)):
            if isinstance(function, ast.FunctionDef) and not isinstance(names.get(function.name), Kernel):
                for node in ast.walk(function):
                    if isinstance(node, ast.Name):
                        yield names.get(node.id)
                    elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
                        yield getattr(names.get(node.value.id), node.attr, None)


main.main(["compile"], standalone_mode=False)
named = [
    *kernels_called_from_python("mexitrain_env", "mexitrain_env"),
    *kernels_called_from_python("mexitrain_training", "training"),
]
kernels = {kernel for kernel in named if isinstance(kernel, Kernel)} - {*SCORER._members}
assert len(kernels) > 20
print(sorted(kernel.__name__ for kernel in kernels if not kernel.func.signatures))
