import pytest
from click.testing import CliRunner

from mexitrain_env.cli.main import main


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `mexitrain` in an empty folder, with these lines as its input."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, typed=(), status=0):
        lines = "".join(f"{line}\n" for line in typed)
        result = CliRunner().invoke(main, list(map(str, arguments)), lines, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
