from tests.evaluation.conftest import cli, folder  # noqa: F401
