"""Fits on a Dask cluster of separate processes on loopback, against the same fits made here."""

import os
import subprocess
import sys

import dask
import pandas as pd
import psutil
import pytest
import topiczoo as tz
from distributed import Client
from support.clusters import local_cluster
from support.runs import assert_same
from topiczoo.evaluation.checkpoint import Checkpoint
from topiczoo.inference.cluster import link
from topiczoo.inference.gibbs import recovery
from topiczoo.inference.gibbs.runner import GibbsRun

SHORT = {"chains": 2, "warmup": 6, "draws": 5, "shards": 3, "progress": False}


@pytest.fixture(scope="module")
def processes():
    # This long after a death, the cluster gives up for good on that worker if it is down again.
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1 day"}),
        local_cluster(n_workers=2) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(processes):
    processes.wait_for_workers(2, timeout=60)
    return processes


def kill_a_worker(client):
    psutil.Process(min(client.run(os.getpid).values())).kill()


def killing_at(monkeypatch, client, calls):
    """Kill a worker just before these orders are answered. Gives the list of those done."""
    gathered, count, done = link.gathered, [0], []

    def after_killing(*arguments):
        count[0] += 1
        if count[0] in calls:
            client.wait_for_workers(2, timeout=60)
            kill_a_worker(client)
            done.append(count[0])
        return gathered(*arguments)

    monkeypatch.setattr(link, "gathered", after_killing)
    return done


def test_workers_in_this_process_give_the_local_result(planted, tmp_path):
    corpus = planted(tz.LDA)[0]
    with local_cluster(n_workers=2, processes=False) as cluster, Client(cluster) as client:
        tz.fit(tz.LDA(4), corpus, client=client, checkpoint=tmp_path / "run.nc", **SHORT)
    assert_same(tz.load(tmp_path / "run.nc"), tz.fit(tz.LDA(4), corpus, **SHORT))
    for given, method, message in [
        (client, "gibbs", "is closed"),
        ("tcp://127.0.0.1:1", "gibbs", "must be a synchronous"),
        (client, "svi", "Only a Gibbs run"),
    ]:
        with pytest.raises(tz.InputError, match=message):
            tz.fit(tz.LDA(4), corpus, method, client=given)


def test_workers_of_another_release_are_refused(planted, tmp_path, monkeypatch):
    corpus, path = planted(tz.LDA)[0], tmp_path / "cv.json"
    path.write_text('{"topiczoo_selection_format": 1, "results": {}}')
    calls = [
        lambda: tz.fit(tz.LDA(4), corpus, client=client, **SHORT),
        lambda: tz.select([tz.LDA(2)], corpus, 2, client=client, checkpoint=path, progress=False),
    ]
    with local_cluster(n_workers=1, processes=False) as cluster, Client(cluster) as client:
        for answer, message in [("0.1.0+0", r"runs topiczoo 0.1.0\+0"), (Exception(), "earlier")]:
            monkeypatch.setattr(client, "run", lambda *_, answer=answer, **__: {"worker": answer})
            for call in calls:
                with pytest.raises(tz.InputError, match=message):
                    call()
        assert list(tmp_path.iterdir()) == [path]
        path.unlink()
        # One that joins after that check.
        monkeypatch.setattr(client, "run", lambda *_, **__: {})
        monkeypatch.setattr(link, "release", lambda: "0.1.0+0")
        for call in calls:
            with pytest.raises(tz.InputError, match="A worker runs"):
                call()


@pytest.mark.slow
@pytest.mark.parametrize("size", [4, 256])
def test_a_cluster_gives_the_local_result(family, planted, client, tmp_path, size):
    corpus = tz.read_corpus(tz.save_corpus(planted(family)[0], tmp_path / "corpus"))
    fit = tz.fit(family(size), corpus, client=client, keep_assignments=True, **SHORT)
    assert_same(fit, tz.fit(family(size), corpus, keep_assignments=True, **SHORT))
    more = tz.resume(fit, corpus, 3, client=client, progress=False)
    assert_same(more, tz.resume(fit, corpus, 3, progress=False))


@pytest.mark.slow
def test_topics_come_and_go_on_a_cluster_as_here(planted):
    corpus, options = planted(tz.LDA)[0], SHORT | {"shards": 1, "chains": 1}
    with local_cluster(n_workers=1, processes=False) as cluster, Client(cluster) as client:
        fit = tz.fit(tz.NNTM(), corpus, client=client, **options)
    assert_same(fit, tz.fit(tz.NNTM(), corpus, **options))


@pytest.mark.slow
def test_seeds_warm_starts_and_large_messages(planted, client, monkeypatch):
    monkeypatch.setattr(link, "_LARGEST_IN_A_TASK", 2000)
    corpus, model = planted(tz.SBTM)[0], tz.SBTM(4, seed_words={"a": ["w07"]})
    fit = tz.fit(model, corpus, client=client, **SHORT | {"chains": 1})
    assert_same(fit, tz.fit(model, corpus, **SHORT | {"chains": 1}))
    warm = tz.fit(tz.LDA(4), corpus, client=client, init=fit, **SHORT)
    assert_same(warm, tz.fit(tz.LDA(4), corpus, init=fit, **SHORT))


@pytest.mark.slow
@pytest.mark.parametrize("seconds_between_copies", [0, 60])
def test_killed_workers_change_nothing(planted, client, monkeypatch, seconds_between_copies):
    """One dies while the chain starts, and one among the draws."""
    monkeypatch.setattr(recovery, "SECONDS_BETWEEN_COPIES", seconds_between_copies)
    corpus, options = planted(tz.HTMM)[0], SHORT | {"chains": 1, "draws": 60}
    killed = killing_at(monkeypatch, client, {20, 170})
    fit = tz.fit(tz.HTMM(4), corpus, client=client, **options)
    assert killed == [20, 170]
    assert_same(fit, tz.fit(tz.HTMM(4), corpus, **options))


@pytest.mark.slow
@pytest.mark.parametrize("seconds_between_copies", [0, 60])
def test_whole_chains_outlive_their_workers(planted, client, monkeypatch, seconds_between_copies):
    """Four chains run as a bundle here, and as two on the cluster."""
    monkeypatch.setattr(recovery, "SECONDS_BETWEEN_COPIES", seconds_between_copies)
    corpus, options = planted(tz.LDA)[0], SHORT | {"chains": 4, "shards": 1, "draws": 60}
    killed = killing_at(monkeypatch, client, {3, 14})
    fit = tz.fit(tz.LDA(4), corpus, client=client, **options)
    assert len(killed) == 2  # two sets of chains count their orders at once, so when may vary
    assert_same(fit, tz.fit(tz.LDA(4), corpus, workers=1, **options))


def test_whole_chains_send_no_text_and_few_messages(texts, monkeypatch):
    corpus, messages, sent = (
        tz.Corpus.from_texts(texts, ids=[f"secret{n}" for n in range(30)]),
        [],
        link.sent,
    )
    monkeypatch.setattr(
        link, "sent", lambda via, each, to: messages.append(each) or sent(via, each, to)
    )
    options = {"chains": 2, "warmup": 150, "draws": 25, "progress": False}
    with local_cluster(n_workers=1, processes=False) as cluster, Client(cluster) as client:
        tz.fit(tz.LDA(3), corpus, client=client, **options)
    assert len(messages) < 100
    assert not any(b"secret" in each or b"Cold rain" in each for each in messages)


@pytest.mark.slow
def test_workers_that_keep_dying_end_the_run(planted, client, monkeypatch):
    monkeypatch.setattr(recovery, "MOST_LOSSES", 0)
    killing_at(monkeypatch, client, {5})
    with pytest.raises(ConnectionError, match="keep dying"):
        tz.fit(tz.LDA(4), planted(tz.LDA)[0], client=client, **SHORT | {"chains": 1})


@pytest.mark.slow
@pytest.mark.parametrize("chains", [1, 2], ids=["shards apart", "whole chains"])
@pytest.mark.parametrize("workers_end", [False, True])
def test_ctrl_c_gives_a_fit_that_resumes(planted, monkeypatch, workers_end, chains):
    monkeypatch.setattr(recovery, "SECONDS_BETWEEN_COPIES", 0)
    corpus, run = planted(tz.LDA)[0], GibbsRun.run
    options = SHORT | {"draws": 20, "chains": chains}

    def interrupt():
        if workers_end:
            cluster.scale(0)
            cluster.sync(cluster._correct_state)
        raise KeyboardInterrupt

    with local_cluster(n_workers=2, processes=False) as cluster, Client(cluster) as client:
        monkeypatch.setattr(GibbsRun, "run", lambda self, shown, _: run(self, shown, interrupt))
        with pytest.warns(UserWarning, match="interrupted"):
            stopped = tz.fit(tz.LDA(4), corpus, client=client, **options)
    monkeypatch.undo()
    assert not stopped.finished
    assert_same(tz.resume(stopped, corpus, progress=False), tz.fit(tz.LDA(4), corpus, **options))


@pytest.mark.slow
def test_no_worker_and_no_scheduler_are_named(planted, monkeypatch):
    monkeypatch.setattr(link, "_SECONDS_TO_WAIT_FOR_WORKERS", 0)
    corpus, run = planted(tz.LDA)[0], GibbsRun.run
    with local_cluster(n_workers=0, processes=False) as cluster, Client(cluster) as client:
        with pytest.raises(ConnectionError, match="no worker"):
            tz.select([tz.LDA(2)], corpus, 2, client=client, progress=False)
        cluster.scale(1)
        client.wait_for_workers(1)
        monkeypatch.setattr(GibbsRun, "run", lambda self, shown, _: run(self, shown, cluster.close))
        with pytest.raises(ConnectionError, match="scheduler is lost"):
            tz.fit(tz.LDA(4), corpus, client=client, **SHORT | {"draws": 20})


@pytest.mark.slow
def test_only_changes_of_the_counts_travel(client, tmp_path, monkeypatch):
    corpus = tz.Corpus.from_counts([[(0, 1000), (1, 500), (2, 500)]] * 100, ["a", "b", "c"])
    stored, sizes = tz.read_corpus(tz.save_corpus(corpus, tmp_path / "corpus")), []
    sent, gathered = link.sent, link.gathered

    def measured(messages):
        sizes.extend(map(len, messages))
        return messages

    monkeypatch.setattr(link, "sent", lambda via, message, to: sent(via, *measured([message]), to))
    monkeypatch.setattr(link, "gathered", lambda *arguments: measured(gathered(*arguments)))
    tz.fit(tz.LDA(4), stored, client=client, **SHORT | {"chains": 1})
    *running, first_topics, other_topics = sizes
    assert max(running) < corpus.num_tokens / 20
    assert first_topics + other_topics > corpus.num_tokens


@pytest.mark.slow
def test_select_gives_the_local_result_though_a_worker_dies(planted, client, monkeypatch):
    corpus, models = planted(tz.SBTM)[0], [tz.SBTM(2), tz.LDA(4)]
    options = {"folds": 6, "warmup": 200, "progress": False}
    local, add = tz.select(models, corpus, **options), Checkpoint.add

    def add_then_kill(self, *outcome):
        add(self, *outcome)
        if len(self.results) == 2:
            kill_a_worker(client)

    monkeypatch.setattr(Checkpoint, "add", add_then_kill)
    found = tz.select(models, corpus, client=client, **options)
    pd.testing.assert_frame_equal(found.by_fold, local.by_fold, check_exact=True)


@pytest.mark.slow
def test_the_commands_take_a_scheduler(texts, client, tmp_path):
    corpus = tz.Corpus.from_texts(texts)
    tz.save_corpus(corpus, tmp_path / "corpus")
    shared = ["corpus", "--topics", "3", "--warmup", "6", "--draws", "5", "--shards", "3"]
    for command in (["fit", "--model", "sbtm", "--chains", "2"], ["select", "--folds", "2"]):
        before = client.run(lambda dask_worker: dask_worker.state.executed_count)
        program = [sys.executable, "-c", "from topiczoo.cli import main; main()", *command, *shared]
        subprocess.run(
            [*program, "--scheduler", client.scheduler.address], cwd=tmp_path, check=True
        )
        assert client.run(lambda dask_worker: dask_worker.state.executed_count) != before
    assert_same(tz.load(tmp_path / "model.nc"), tz.fit(tz.SBTM(3), corpus, **SHORT))
