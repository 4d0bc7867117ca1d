import pickle

import pytest

from mexitrain_env import MexitrainError
from mexitrain_env.errors import printable


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("a\x1b[2Jb", r"a\x1b[2Jb"),
        ("\x9b31m\x07\r\n", r"\x9b31m\x07\r\n"),
        ("\u202egnp.exe", r"\u202egnp.exe"),
        ("caf\udce9", r"caf\udce9"),
    ],
)
def test_what_a_terminal_would_obey_is_escaped_once(text, escaped):
    error = MexitrainError(f"outer: {MexitrainError(text)}")
    assert printable(text) == escaped
    assert str(error) == str(pickle.loads(pickle.dumps(error))) == f"outer: {escaped}"


@pytest.mark.parametrize("text", ["mi año\u00a01", "李\u3000小龍", "می\u200cرود", r"C:\runs\new"])
def test_ordinary_names_are_unchanged(text):
    assert printable(text) == text
