import re
import time
from pathlib import Path

import pytest

from altlas.cluster import pool
from altlas.corpus.paragraph_files import paragraph_json
from altlas.encoding.encoder import Encoder
from altlas.errors import InputError
from tests.cartography.crowds import simulate
from tests.made_up_spans import made_up


def write(name, paragraphs):
    Path(name).write_text("\n".join(map(paragraph_json, paragraphs)))


def by_node(printed):
    return [int(count) for count in re.search("Texts by node: (.*)", printed.err)[1].split(",")]


def files(folder):
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*.*")}


def test_train_and_tag_give_the_bytes_of_one_machine(altlas, cluster, monkeypatch):
    write("train.jsonl", made_up(60))
    write("dev.jsonl", made_up(20, seed=1))
    write("pool.jsonl", made_up(100, seed=2))
    write("texts.jsonl", made_up(200, seed=3))
    monkeypatch.setattr(pool, "_BLOCKS_PER_ACTOR", 3)  # So that a block holds several groups.
    train = "train train.jsonl --dev dev.jsonl --unlabelled pool.jsonl"
    altlas(f"{train} --out alone", home="other")
    expected = altlas("tag texts.jsonl --model alone", home="other").out
    altlas("tag dev.jsonl --model alone")  # So that the cache has these.

    monkeypatch.delattr(Encoder, "_encode")  # From here on, only the nodes can encode.
    counts = by_node(altlas(f"{train} --out shared --ray {cluster}"))
    assert (len(counts), sum(counts)) == (2, 160)
    assert files("shared") == files("alone")

    printed = altlas(f"tag texts.jsonl --model shared --ray {cluster}")
    assert (len(by_node(printed)), sum(by_node(printed))) == (2, 200)
    assert printed.out == expected
    assert expected.count('"sense"') > 20


def test_map_gives_the_files_of_one_machine(altlas, cluster, monkeypatch):
    table, _ = simulate(40)
    table.items.assign(text2=[paragraph.text for paragraph in made_up(40)]).to_csv("items.csv", index=False)
    table.votes.to_csv("votes.csv", index=False)
    altlas("map items.csv votes.csv --out alone", home="other")

    encode = Encoder._encode
    monkeypatch.setattr(
        Encoder, "_encode", lambda self, text: pytest.fail(text) if text else encode(self, "")
    )
    printed = altlas(f"map items.csv votes.csv --out shared --ray {cluster}")
    assert len(by_node(printed)) == 2
    assert printed.out == "shared/report.html\n"
    assert files("shared") == files("alone")


def test_a_node_without_the_encoder_is_named_and_nothing_is_lost(altlas, cluster, monkeypatch, tmp_path):
    write("texts.jsonl", made_up(3))
    Path("out.jsonl").write_text("earlier")
    monkeypatch.setenv("ALTLAS_ENCODER__NAME", str(tmp_path / "elsewhere"))
    printed = altlas(f"tag texts.jsonl --out out.jsonl --ray {cluster}", status=2)
    assert re.fullmatch(r"Ray actors.*\naltlas: On the Ray node .*elsewhere.*no such folder.*\n", printed.err)
    assert Path("out.jsonl").read_text() == "earlier"


def test_an_error_in_mid_run_is_the_users_and_what_ray_prints_is_no_result(cluster, capfd):
    def work(texts):
        raise InputError(f"No {texts[0]}.\nMend it.")

    message = r"^On the Ray node \S+ No rain. Mend it.$"
    with pytest.raises(InputError, match=message), pool.connect(cluster, 0) as joined:
        print("(raylet) As Ray's own thread would.")
        next(joined.run(lambda: work, [["rain"]]))
    assert "raylet" not in "".join(capfd.readouterr())


def test_nodes_with_too_few_cpus_are_refused(altlas, cluster, monkeypatch):
    write("texts.jsonl", made_up(3))
    monkeypatch.setenv("ALTLAS_ENCODER__THREADS", "2")
    printed = altlas(f"tag texts.jsonl --ray {cluster}", status=2)
    assert re.fullmatch(r"altlas: .*takes 2 .*largest node has 1\..*\n", printed.err)


def test_a_cluster_that_others_fill_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(pool, "_FREEING_SECONDS", 0)
    with pytest.raises(InputError, match="leave 0 free"), pool.connect(cluster, 0) as joined:
        import ray

        ray.util.placement_group([{"CPU": 1}] * 2).wait(30)
        while ray.available_resources().get("CPU"):
            time.sleep(0.05)
        next(joined.run(lambda: len, [["text"]]))
