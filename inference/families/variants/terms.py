"""The probabilities that a declaration hands to `parts.words`, by name, in one standard form.

| Name | Shape | Present |
|---|---|---|
| theta | (documents, topics) | always |
| epsilon | (documents,) | if a step may keep its topic |
| pi | (documents, topics, topics) | for a matrix, or a transition of the user's own |
| topics | (topics, words) | always |
| own | (documents,) | with sources |
| topic_weights | (documents, topics) | if the topics are sources too |
| other_weights, other_words | (documents, others), (others, words) | with other sources |
| background_rate, background | (topics,), (words,) | with a background |
| repeat | (2,) its rate and delay | with repeats |

Where a site is summed out, its concentration stands in its place, under the name that `urn` gives.
That has 1 for its first axis if the documents share it. The topics' is (1, 1) if it is symmetric.
"""

from typing import Any

Terms = dict[str, Any]
COLLAPSIBLE = "theta", "pi", "topics"
TOPIC_AXES = {
    "theta": (None, "topic"),
    "pi": (None, "topic", "topic"),
    "topics": ("topic", None),
    "topic_weights": (None, "topic"),
    "background_rate": ("topic",),
}


def urn(name: str) -> str:
    return f"{name}_urn"


def held(terms: Terms, name: str) -> tuple[Any, bool]:
    """The term or its concentration, which may be None, and whether it is summed out."""
    return terms.get(name, terms.get(urn(name))), urn(name) in terms
