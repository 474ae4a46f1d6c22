"""The sentence models from their default start, from the pilot alone, and from random topics.

The last two get more warm-up, so that all take about as long. The scores come from a tenth of the
training documents, so that the test documents choose nothing.
"""

import time
from unittest.mock import patch

import numpy as np
import topiczoo as tz
from topiczoo.inference.gibbs import start
from topiczoo.models.base import Model

from common import command_line, finish, hold_out_every_tenth, load

CASES = (("ap", 20), ("ap", 50), ("reuters", 20), ("sotu", 20))
# What each start changes, and the sweeps that it gets for the time that this saves.
STARTS = {
    "default": ({"MOST_SURPLUS": start.MOST_SURPLUS}, 0),
    "pilot": ({"MOST_SURPLUS": 0}, 25),
    "random": ({"MOST_SURPLUS": 0, "PILOT_SWEEPS": 0}, 80),
}


def measure(
    model: Model, train: tz.Corpus, validation: tz.Corpus, label: str, chains: int, warmup: int
) -> str:
    """The mean perplexity of the chains, its standard error, and a chain's CPU time."""
    changes, more = STARTS[label]
    with patch.multiple(start, **changes):
        began = time.process_time()
        method = tz.Gibbs(chains=chains, warmup=warmup + more)
        fit = tz.fit(model, train, method, workers=1, progress=False)
        seconds = (time.process_time() - began) / chains
    scores = tz.heldout(fit, validation, workers=1).chain_perplexities
    error = np.std(scores, ddof=1) / np.sqrt(chains)
    return f"{np.mean(scores):.0f} ± {error:.0f} in {seconds:.1f} s"


if __name__ == "__main__":
    parser, rows = command_line(__doc__), []
    parser.add_argument("--chains", type=int, default=3, help="for each figure, at least 2")
    parser.add_argument("--warmup", type=int, default=tz.Gibbs().warmup)
    options = parser.parse_args()
    for name, num_topics in CASES:
        parts = hold_out_every_tenth(hold_out_every_tenth(load(options.corpora, name))[0])
        for model in (tz.SBTM(num_topics), tz.HTMM(num_topics)):
            # So that no timing includes compilation.
            tz.fit(model, parts[1], tz.Gibbs(chains=1, warmup=10, draws=1), progress=False)
            row = {"corpus": name, "K": num_topics, "model": type(model).__name__}
            for label in STARTS:
                row[label] = measure(model, *parts, label, options.chains, options.warmup)
            rows.append(row)
    finish(rows)
