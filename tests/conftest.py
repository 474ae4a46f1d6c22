import sys
from functools import cache

from support import speed

# isort: split
import pandas as pd
import pytest
import topiczoo as tz
from hypothesis import settings
from support.turns import Turns

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
speed.reuse_xla_programs()

PLANTED = {
    tz.LDA: tz.LDA(4, alpha=0.3, beta=0.05),
    tz.HTMM: tz.HTMM(4, alpha=1.0, beta=0.05, epsilon=0.4),
    tz.SBTM: tz.SBTM(4, alpha=1.0, beta=0.05, gamma=0.3),
}


def pytest_addoption(parser):
    parser.addoption(
        "--budget", type=float, metavar="SECONDS", help="of one core, for the longest tests"
    )
    parser.addoption(
        "--record-durations", action="store_true", help="update tests/longest.txt from this run"
    )
    parser.addoption(
        "--whole-notebooks", action="store_true", help="with all their text and sweeps"
    )


def pytest_configure(config):
    config.pluginmanager.register(Turns())


@cache
def _planted(family):
    return tz.simulate(PLANTED[family], 120, 100, sentences=12, sentence_length=6, seed=0)


@pytest.fixture(params=list(PLANTED), ids=lambda family: family.__name__)
def family(request):
    """Each model class in turn."""
    return request.param


@pytest.fixture
def planted():
    """A function from a model class to a corpus simulated from it, and the truth."""
    return _planted


@pytest.fixture
def quick_fit():
    def fit(model, corpus, **options):
        settings = {"chains": 2, "warmup": 30, "draws": 20, "thin": 1, "progress": False}
        return tz.fit(model, corpus, **settings | options)

    return fit


@pytest.fixture(scope="session")
def texts():
    """Thirty short texts that move between pets, money and weather."""
    sentences = [
        "The cats purr and the dogs bark.",
        "Dogs chase cats, and kittens purr.",
        "Banks raise interest rates on loans.",
        "Loans and interest fill the banks.",
        "Rain and wind bring cold storms.",
        "Cold rain follows the storms.",
    ]
    return [" ".join(sentences[(n + step) % 6] for step in range(2 + n % 4)) for n in range(30)]


@pytest.fixture
def run(tmp_path, texts, monkeypatch, capsys):
    """Runs the command in a folder that holds texts.csv. Gives its status, output and errors."""
    from topiczoo.cli import main

    pd.DataFrame({"body": texts, "n": range(30)}).to_csv(tmp_path / "texts.csv", index=False)
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["topiczoo", *arguments])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return command
