"""The sentence models from their pilot LDA, beside a random start given as much time.

The scores come from a tenth of the training documents, so that the test documents choose nothing.
"""

from unittest.mock import patch

import numpy as np
import topiczoo as tz
from common import corpora_folder, finish, hold_out_every_tenth, load
from topiczoo.inference.gibbs import start

CHAINS = 4
# A pilot sweep costs about two sentence sweeps.
SETTINGS = {"pilot": (start.PILOT_SWEEPS, 100), "random": (0, 100 + 2 * start.PILOT_SWEEPS)}

if __name__ == "__main__":
    folder, rows = corpora_folder(__doc__), []
    for name, num_topics in (("ap", 20), ("ap", 50), ("reuters", 20), ("sotu", 20)):
        train, validation = hold_out_every_tenth(hold_out_every_tenth(load(folder, name))[0])
        for family in (tz.SBTM, tz.HTMM):
            row: dict[str, object] = {"corpus": name, "K": num_topics, "model": family.__name__}
            for label, (pilot_sweeps, warmup) in SETTINGS.items():
                method = tz.Gibbs(chains=CHAINS, warmup=warmup, draws=50)
                with patch.object(start, "PILOT_SWEEPS", pilot_sweeps):
                    fit = tz.fit(family(num_topics), train, method, progress=False)
                scores = tz.heldout(fit, validation).chain_perplexities
                error = np.std(scores, ddof=1) / np.sqrt(len(scores))
                row[label] = f"{np.mean(scores):.0f} ± {error:.0f}"
            rows.append(row)
    finish(rows)
