from tests.evaluation.conftest import cli, folder, run_folder  # noqa: F401
