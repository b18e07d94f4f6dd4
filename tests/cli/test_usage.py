import os
import signal
import subprocess

import pytest

from support.command import COMMAND, check_promises, crawlmill, started, wait_for
from support.prose import corpus, write_jsonl


def test_help_begins_with_the_main_job_and_cuts_nothing_short():
    shown = crawlmill().stdout
    assert "Make a dataset:\n  run " in shown
    assert "...\n" not in shown.partition("\n")[2]
    assert "Commands:" not in shown, "give the new command a topic in cli/usage.py"


@pytest.mark.parametrize(
    ("command", "arguments"),
    [("run", "[INPUT...]"), ("explain", "DIR URL|ID"), ("weights fit", "RUNS.csv [DIR...]")],
)
def test_help_shows_arguments_plainly(command, arguments):
    shown = crawlmill(*command.split(), "-h").stdout
    assert shown.startswith(f"Usage: crawlmill {command} [OPTIONS] {arguments}\n")
    assert "str" not in shown.split("Arguments:")[1].split("Options:")[0]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("crawl --contact a", "there is no option --contact. Did you mean --set crawl.contact=VALUE?"),
        ("run --max-files 1", "there is no option --max-files. Did you mean --set input.max_files=VALUE?"),
        ("status --contact", "No such option: --contact. See `crawlmill status --help`."),
        ("train lm a", "Missing option '--out' / '-o'. See `crawlmill train lm --help`."),
        ("rn", "No such command 'rn'. Did you mean 'run'? See `crawlmill --help`."),
    ],
)
def test_a_line_that_cannot_be_parsed(line, said):
    assert crawlmill(*line.split(), code=2).stderr == f"crawlmill: {said}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ru", "run"),
        ("run --recipe fineweb-", "fineweb-2 fineweb-edu"),
        ("recipes do", "dolma"),
        ("run --set dedup.b", "dedup.bands="),
        ("run --set dedup_", "dedup_lines. dedup_paragraphs. dedup_spans. dedup_urls."),
        ("crawl --set limi", "limits.cpu_s= limits.memory_bytes="),
        ("run --set nothing.a", ""),
        ("run --recipe ./", ""),
    ],
)
def test_completion(typed, offered):
    env = {
        "_CRAWLMILL_COMPLETE": "complete_bash",
        "COMP_WORDS": f"crawlmill {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert crawlmill(env=env).stdout.split() == offered.split()


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_reader_that_leaves_gets_no_complaint(closed_pipe, unbuffered):
    env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run([COMMAND, "recipes"], stdout=closed_pipe, stderr=subprocess.PIPE, env=env)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("redirection", ["", "<&- >&- 2>&-"])
def test_a_job_needs_nobody_to_hear_its_notices(tmp_path, closed_pipe, redirection):
    write_jsonl(tmp_path / "in.jsonl", corpus(5))
    line = f"{COMMAND} run in.jsonl --out out --set stages=[] --set pii.phone=true {redirection}"
    env = os.environ | {"PYTHONUNBUFFERED": ""}
    subprocess.run(line, shell=True, cwd=tmp_path, stderr=closed_pipe, env=env, check=True)
    assert len(check_promises(tmp_path / "out")[0]) == 5


def test_a_locale_that_lacks_a_character_spells_it_out():
    arguments = "try", "-", "--text", "--set", "stages=[]"
    shown = crawlmill(*arguments, input="河", env={"PYTHONIOENCODING": "ascii"}).stdout
    assert shown.startswith("\\u6cb3\n")


def test_a_result_never_takes_the_place_of_its_input(tmp_path):
    (losses := tmp_path / "excess.csv").write_text("web,books\n1,2\n")
    assert "is an input" in crawlmill("weights", "doremi", losses, "--out", losses, code=1).stderr
    assert losses.read_text() == "web,books\n1,2\n"


@pytest.mark.parametrize("module", ["typer", "numpy"])
def test_ctrl_c_while_the_command_loads(tmp_path, module):
    (tmp_path / f"{module}.py").write_text("import signal\nsignal.raise_signal(signal.SIGINT)\n")
    assert crawlmill("weights", "doremi", "a.csv", env={"PYTHONPATH": str(tmp_path)}, code=130).stderr == ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_training_that_is_stopped_leaves_no_draft(tmp_path, number):
    write_jsonl(tmp_path / "in.jsonl", corpus(5))
    (tmp_path / "sitecustomize.py").write_text(
        "import pathlib, time, crawlmill.api.train as train\n"
        "train.readable = lambda *_: pathlib.Path('began').touch() or time.sleep(60)\n"
    )
    arguments = "train", "lm", "in.jsonl", "--out", "models/a.arpa"
    with started(*arguments, cwd=tmp_path, env={"PYTHONPATH": str(tmp_path)}) as process:
        wait_for((tmp_path / "began").exists)
        process.send_signal(number)
        assert (process.communicate()[1], process.returncode) == ("", 128 + number)
    assert list((tmp_path / "models").iterdir()) == []
