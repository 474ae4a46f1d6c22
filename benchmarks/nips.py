"""TOT and NTOT on the NIPS papers: the topic of recurrent networks, and phrases by year."""

import topiczoo as tz

from common import corpora_folder

TOPICS = 50

if __name__ == "__main__":
    papers = tz.read_corpus(corpora_folder(__doc__) / "nips.jsonl.gz")
    for kind in (tz.TOT, tz.NTOT):
        for weight in (None, 1):
            model = kind(TOPICS, time="year", weight=weight)
            fit = tz.fit(model, papers, chains=1, warmup=150, draws=25, progress=False)
            topic = fit.topic_word["recurrent"].idxmax()
            weight, share = fit.model.weight, fit.topic_shares[topic]
            print(f"\n{kind.__name__}, weight {weight:.2g}, share {share:.1%}")
            print("years:", fit.topic_times().loc[topic].round().tolist())
            print("words:", ", ".join(fit.top_words(12).loc[topic]))
            if hasattr(fit, "top_phrases"):
                print("phrases:", ", ".join(fit.top_phrases(12).loc[topic]))
                marks = fit.phrases_by_period(papers, periods=13, n=5)
                print(marks.groupby("start")["phrase"].agg(", ".join).to_csv(sep="\t"), flush=True)
