"""Where each word of a text came from, under a model with a background or repeats."""

import numpy as np
import pandas as pd

from ..models.sourced import SOURCES


def source_table(text: str, spans: np.ndarray, joint: np.ndarray) -> pd.DataFrame:
    """`joint` is each word's posterior over topics and sources."""
    chances = joint.sum(1)
    table = pd.DataFrame(spans, columns=["start", "end"]).rename_axis("word")
    table["text"] = [text[start:end] for start, end in spans]
    table["source"] = pd.Categorical.from_codes(chances.argmax(1), pd.Index(SOURCES))
    return table.assign(**{f"from_{name}": chances[:, at] for at, name in enumerate(SOURCES)})


def credited_topics(words: np.ndarray, joint: np.ndarray) -> np.ndarray:
    """(words, topics) A repeat has the topics of its earlier copies, and the background none."""
    rows, repeats = joint[:, :, 0].copy(), joint[:, :, 2].sum(1)
    earlier: dict[int, tuple[np.ndarray, int]] = {}
    for at, word in enumerate(words.tolist()):
        total, copies = earlier.get(word, (np.zeros(rows.shape[1]), 0))
        rows[at] += repeats[at] * total / max(copies, 1)
        earlier[word] = total + rows[at], copies + 1
    return rows
