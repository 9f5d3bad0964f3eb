import json
import sys

import pandas as pd
import pytest

from altlas_backend.cli.main import main
from tests.cartography.crowds import simulate


@pytest.fixture
def run(tmp_path, tiny_encoder_folder, monkeypatch):
    """Runs `altlas map` beside a simulated crowd's two files, and gives the exit code."""
    table, _ = simulate(40)
    table.votes.loc[3, "label"] = "result;contrast"
    table.items.to_csv(tmp_path / "items.csv", index=False)
    table.votes[3:].to_csv(tmp_path / "votes.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALTLAS_ENCODER__NAME", str(tiny_encoder_folder))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["altlas", "map", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code

    return run


def test_the_files_and_columns_of_the_contract(run, tmp_path, capsys):
    assert run("items.csv", "votes.csv", "--out", "out", "--seed", "7") == 0
    assert capsys.readouterr().out == "out/report.html\n"
    out = tmp_path / "out"
    items, votes = pd.read_csv(out / "items.csv"), pd.read_csv(out / "votes.csv")
    assert " ".join(items.columns[:11]) == (
        "item label votes agreement label_frequency confidence variability correctness region "
        "error_score suggested_label"
    )
    assert " ".join(votes.columns[:7]) == "item worker label confidence variability correctness error_score"
    assert (len(items), len(votes)) == (39, 39 * 3 + 1)
    for queue in ("low-confidence", "rare-label", "cue-rich", "ambiguous"):
        assert list(pd.read_csv(out / "queues" / f"{queue}.csv").columns[:3]) == ["item", "score", "reason"]
    assert len(pd.read_csv(out / "workers.csv")) == 8
    assert "cue" in pd.read_csv(out / "cues.csv")
    assert json.loads((out / "stats.json").read_text())["settings"]["seed"] == 7


def test_levels_of_pdtb_and_of_ones_own_hierarchy(run, tmp_path):
    assert run("items.csv", "votes.csv", "--out", "out", "--level", "1") == 0
    assert set(pd.read_csv("out/votes.csv")["label"]) == {
        "comparison",
        "contingency",
        "expansion",
        "temporal",
    }
    (tmp_path / "own.csv").write_text("level1,level2\nA,result\nA,precedence\nB,contrast\nB,conjunction\n")
    assert run("items.csv", "votes.csv", "--out", "out", "--level", "1", "--hierarchy", "own.csv") == 0
    assert set(pd.read_csv("out/votes.csv")["label"]) == {"A", "B"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["items.csv", "absent.csv", "--out", "out"], "absent.csv"),
        (["items.csv", "--out", "out"], "no votes"),
        (["items.csv", "votes.csv", "--out", "items.csv"], "items.csv"),
        (["items.csv", "votes.csv", "--out", "."], "would overwrite"),
        (["items.csv", "votes.csv", "--out", "out", "--level", "4"], "3 levels"),
        (["items.csv", "votes.csv", "--out", "out", "--hierarchy", "items.csv"], "--level"),
        (["items.csv", "votes.csv", "--out", "out", "--profile", "slow"], "slow"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(run, tmp_path, capsys, arguments, cause):
    before = (tmp_path / "items.csv").read_bytes()
    assert run(*arguments) == 2
    assert cause in capsys.readouterr().err
    assert (tmp_path / "items.csv").read_bytes() == before
