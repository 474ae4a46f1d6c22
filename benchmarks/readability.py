"""Each measure's rank correlation with reading level on OneStopEnglish, at the default settings.

Level 1 is the easiest. An interval is from resampling the articles, each with all its versions.
"""

import numpy as np
import topiczoo as tz
from scipy.stats import spearmanr

from common import corpora_folder, finish

MEASURES = ("flesch_kincaid", "flesch", "difficulty", "technicality", "cohesion", "words")
RESAMPLES = 2000

if __name__ == "__main__":
    corpus = tz.read_corpus(corpora_folder(__doc__) / "onestop.jsonl.gz")
    table, levels = tz.readability(corpus), corpus.metadata["level"].to_numpy()
    articles = np.array(list(corpus.metadata.groupby("article").indices.values()))
    samples = np.random.default_rng(0).choice(articles, (RESAMPLES, len(articles)))
    rows = []
    for name in MEASURES:
        values = table[name].to_numpy()
        found = [spearmanr(values[each.ravel()], levels[each.ravel()])[0] for each in samples]
        row = {"measure": name, "Spearman": round(spearmanr(values, levels)[0], 3)}
        rows.append(row | {"95% interval": np.quantile(found, [0.025, 0.975]).round(2)})
    finish(rows)
