"""CPU seconds of one thread for a sweep, over 40 after 60, with the priors being learned."""

import time
from typing import Any

import topiczoo as tz
from topiczoo.inference.family import family_of
from topiczoo.inference.gibbs.runner import GibbsRun
from topiczoo.models.response_model import response_of, settled

SKIPPED, TIMED, ROUNDS = 60, 40, 2


class WarmUp(tz.Gibbs):
    """Ends before its first draw."""

    @property
    def sweeps(self) -> int:
        return self.warmup


def sweep_seconds(model: tz.Model, corpus: tz.Corpus) -> float:
    return timed_run(model, corpus)[0]


def timed_run(model: tz.Model, corpus: tz.Corpus, init: Any = None) -> tuple[float, GibbsRun]:
    model = settled(model, response := response_of(model, corpus), corpus)
    corpus = corpus._with_inputs(family_of(model).inputs(corpus)[1])
    run = GibbsRun(model, corpus, WarmUp(chains=1, warmup=SKIPPED), 0, 1, None, response)
    run.start(init, False)
    run.run(False, lambda: None)
    run.method, began = WarmUp(chains=1, warmup=SKIPPED + TIMED), time.process_time()
    run.run(False, lambda: None)
    return (time.process_time() - began) / TIMED, run


def tomotopy_seconds(peer: Any, corpus: tz.Corpus) -> float:
    """`peer` holds the corpus's documents."""
    peer.train(SKIPPED, workers=1)
    if peer.num_words != corpus.num_tokens:
        raise RuntimeError(f"tomotopy holds {peer.num_words:,} tokens.")
    began = time.process_time()
    peer.train(TIMED, workers=1)
    return (time.process_time() - began) / TIMED
