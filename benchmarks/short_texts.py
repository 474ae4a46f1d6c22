"""The models on the titles of Reuters' articles, which have about five words each."""

import warnings

import pandas as pd
import topiczoo as tz
from sklearn.metrics import normalized_mutual_info_score

from common import corpora_folder, show

SOURCES = {"background": True, "repeats": True}
MODELS = {
    "SBTM": tz.SBTM(20),
    "sbtm+": tz.SBTM(20, **SOURCES),
    "LDA": tz.LDA(20),
    "LDA, alpha=1": tz.LDA(20, alpha=1.0),
    "lda+": tz.LDA(20, **SOURCES),
    "TNG": tz.TNG(20),
}

if __name__ == "__main__":
    warnings.simplefilter("ignore", tz.InputWarning)  # that each document is one sentence
    articles = pd.read_json(corpora_folder(__doc__) / "reuters.jsonl.gz", lines=True).set_index(
        "id"
    )
    titles = tz.Corpus.from_texts(
        articles["title"], articles.index, None, tz.Preprocess(unit="document")
    )
    train, test = titles.split()
    labels = articles["labels"][articles["labels"].str.len() == 1].str[0]
    known = labels.index.intersection(train.is_empty.index[~train.is_empty])
    bodies, rows = tz.Corpus.from_texts(articles["title"] + "\n\n" + articles["text"]), []
    print(f"{len(titles):,} titles, of {titles.num_tokens / len(titles):.1f} tokens")
    for name, model in MODELS.items():
        fit = tz.fit(model, train, progress=False)
        main = fit.document_topic.loc[known].idxmax(axis=1)
        rows.append(
            {
                "model": name,
                "perplexity": round(tz.heldout(fit, test).perplexity),
                "NPMI": round(tz.coherence(fit, bodies, window=None).mean(), 3),
                "NMI": round(normalized_mutual_info_score(labels[known], main), 3),
                "recur": (tz.diagnose(fit).topics["recurs"] == "yes").sum(),
            }
        )
        print(name, "|", "; ".join(fit.topic_labels))
    show(rows)
