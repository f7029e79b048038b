import json
import os
import subprocess

import pytest

from tests.support.pipeline import COMMAND, chunkmill, json_lines

TEXT = "# Café\n\n" + "One more sentence about coffee. " * 60 + "\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text(TEXT, encoding="utf-8-sig", newline="\r\n")
    return tmp_path


def test_text_is_what_the_spans_count_in_any_locale(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    text = chunkmill("text", "docs/a.md").stdout
    chunks = json_lines(chunkmill("chunk", "docs/a.md", "--format", "jsonl", "--max-tokens", 200).stdout)
    assert text == TEXT
    assert len(chunks) > 1
    assert all(c["chunk"]["content"] == text[c["span"]["start"] : c["span"]["end"]] for c in chunks)
    assert chunks[0]["document_id"] == "docs/a.md"


def test_a_bad_file_is_named_and_the_rest_go_on(here):
    (here / "bad.docx").write_bytes(b"PK\x03\x04 cut off")
    done = chunkmill("chunk", "bad.docx", "gone.md", "docs", "--root", "docs", "--format", "jsonl", status=1)
    assert [chunk["document_id"] for chunk in json_lines(done.stdout)] == ["a.md"]
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == ["bad.docx", "gone.md"]


def test_output_takes_its_format_from_its_name_and_frees_stdout_for_the_report(here):
    assert "tokens" in chunkmill("chunk", "docs/a.md", "--output", "out/a.jsonl", "--report").stdout
    assert json_lines((here / "out/a.jsonl").read_text(encoding="utf-8"))[0]["type"] == "chunk"
    chunkmill("chunk", "gone.md", "--output", "out/a.jsonl", status=1)
    assert (here / "out/a.jsonl").stat().st_size
    chunkmill("chunk", "docs/a.md", "--output", "each/")
    assert json.loads((here / "each/docs/a.md.json").read_bytes())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["chunk", "docs/a.md", "--output", "docs/a.md"], "would overwrite"),
        (["chunk", "docs/a.md", "--profile", "rulbook"], "did you mean `rulebook`"),
        (["up", "nowhere"], "no such folder"),
        (["chunk", "docs", "--root", "nowhere"], "--root"),
        (["up", "docs", "--broker", ""], "broker"),
        (["up"], "no bucket is named"),
        (["up", "docs", "--route", "letters"], "GLOB=PROFILE"),
        (["tail", "--no-follow"], "there is no log"),
    ],
)
def test_wrong_usage_exits_2_and_creates_nothing(here, arguments, message):
    done = chunkmill(*arguments, status=2)
    assert message in done.stderr
    assert (done.stdout, [path.name for path in here.iterdir()]) == ("", ["docs"])


def test_a_closed_pipe_is_no_error(here):
    (here / "long.md").write_text(TEXT * 300, encoding="utf-8")
    with subprocess.Popen(
        [*COMMAND, "text", "long.md"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="Linux only")
def test_a_full_disk_under_standard_output_is_one_line():
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run([*COMMAND, "text", "docs/a.md"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert done.stderr == "chunkmill: standard output cannot be written: No space left on device\n"


def test_sigterm_leaves_no_half_written_output(here):
    os.mkfifo(here / "slow.md")
    with subprocess.Popen(
        [*COMMAND, "chunk", "docs/a.md", "slow.md", "--output", "out/all.jsonl"]
    ) as process:
        with (here / "slow.md").open("wb"):
            assert list((here / "out").iterdir())
            process.terminate()
            assert process.wait() == 143
        assert not list((here / "out").iterdir())


def test_a_misspelt_variable_is_pointed_out(monkeypatch):
    monkeypatch.setenv("CHUNKMILL_BROKERS", "127.0.0.1:1")
    assert "did you mean CHUNKMILL_BROKER?" in chunkmill("text", "docs/a.md").stderr
