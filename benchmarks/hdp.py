"""HDP's count of planted topics, and on AP its perplexity beside LDA's and speed beside tomotopy's.

For speed, tomotopy's HDPModel runs first, and HDP then starts from its topics, under the same
beta. Both learn their two concentrations. sweeps.py has the method.
"""

import pandas as pd
import tomotopy
import topiczoo as tz
from sweeps import ROUNDS, timed_run, tomotopy_seconds
from topiczoo.inference.warm_start import WarmStart

from common import command_line, finish, hold_out_every_tenth, load

# Topics, documents, words and alpha. A document has 100 tokens.
PLANTED = ((3, 200, 100, 0.3), (8, 300, 200, 1.0), (15, 400, 500, 0.2), (30, 800, 1000, 0.1))
STARTS = ((0.1, 20), (0.05, 100), (0.01, 400))  # beta, and the topics that tomotopy starts with
SEEDS, MOST_GAP, LEAST_LEAD = (1, 2, 3), 0.03, 2.0


def planted() -> list[dict]:
    rows = []
    for size, documents, words, alpha in PLANTED:
        counts = []
        for seed in SEEDS:
            corpus, _ = tz.simulate(tz.LDA(size, alpha, 0.05), documents, words, 10, 10, seed)
            fit = tz.fit(tz.HDP(), corpus, chains=2, progress=False)
            counts += (
                fit.idata["posterior"]["sizeable_topics"].mean("draw").round(1).values.tolist()
            )
        is_met = all(abs(count - size) <= 1 for count in counts)
        rows.append({"planted": size, "found, by corpus and chain": counts, "met": is_met})
    return rows


def perplexity(corpus: tz.Corpus) -> list[dict]:
    (train, test), rows = hold_out_every_tenth(corpus), []
    for model in (tz.HDP(), tz.HDP(beta=0.1)):
        fit = tz.fit(model, train, chains=2, progress=False)
        size = round(fit.idata["posterior"]["num_topics"].mean().item())
        lda = tz.fit(tz.LDA(size, beta=model.beta), train, chains=2, progress=False)
        own, other = (tz.heldout(each, test).perplexity for each in (fit, lda))
        row = {"model": model, "topics": size, "HDP": round(own), "LDA": round(other)}
        rows.append(row | {"gap": f"{own / other - 1:.1%}", "met": own / other - 1 <= MOST_GAP})
    return rows


def one_round(corpus: tz.Corpus, beta: float, size: int) -> dict[str, float]:
    peer = tomotopy.HDPModel(initial_k=size, eta=beta, alpha=1.0, gamma=1.0, seed=0)
    for words in corpus.word_lists():
        peer.add_doc(words)
    theirs, model = tomotopy_seconds(peer, corpus), tz.HDP(beta=beta)
    live = [peer.get_topic_word_dist(topic) for topic in range(peer.k) if peer.is_live_topic(topic)]
    init = WarmStart.of(
        pd.DataFrame(live, columns=[*peer.used_vocabs]), {}, model, corpus.vocabulary
    )
    ours, run = timed_run(model, corpus, init)
    return {
        "tomotopy's topics": peer.live_k,
        "HDP's topics": run.estimates()[0].traces["num_topics"][-1],
        "tomotopy's ms": round(1000 * theirs, 1),
        "HDP's ms": round(1000 * ours, 1),
    }


def speed(corpus: tz.Corpus) -> list[dict]:
    rows = []
    for beta, size in STARTS:
        rounds = [one_round(corpus, beta, size) for _ in range(ROUNDS)]
        row = {"beta": beta} | {key: min(each[key] for each in rounds) for key in rounds[0]}
        lead = row["tomotopy's ms"] / row["HDP's ms"]
        rows.append(row | {"lead": round(lead, 1), "met": lead >= LEAST_LEAD})
    return rows


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("part", choices=["planted", "perplexity", "speed"])
    options = parser.parse_args()
    on_ap = {"perplexity": perplexity, "speed": speed}.get(options.part)
    finish(on_ap(load(options.corpora, "ap")) if on_ap else planted())
