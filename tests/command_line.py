"""The command line, run in the test's own process."""

import sys
from unittest.mock import patch

import pytest

from altlas_backend.cli.main import main


def run_command(arguments, capture, status=0):
    """Checks the exit status, and gives what the command printed. `capture` is capsys or capfd."""
    capture.readouterr()
    with patch.object(sys, "argv", ["altlas", *map(str, arguments)]), pytest.raises(SystemExit) as ended:
        main()
    printed = capture.readouterr()
    assert ended.value.code == status, printed.err
    return printed
