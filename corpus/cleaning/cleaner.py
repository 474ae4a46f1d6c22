"""The edits that come before a text is cut into sentences, and a tally of them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ..preprocess import Preprocess
from . import markup
from .edits import Edit, EditedText
from .hyphens import broken_words
from .links import links


@dataclass
class Tally:
    """What one setting found."""

    examples: Counter[str] = field(default_factory=Counter)
    documents: set[int] = field(default_factory=set)


class Cleaner:
    def __init__(self, preprocess: Preprocess) -> None:
        self._settings = preprocess
        self.tallies: dict[str, Tally] = defaultdict(Tally)

    def clean(self, source: str, document: int = 0) -> EditedText:
        edited, settings = EditedText(source), self._settings

        def apply(setting: str, edits: list[Edit]) -> bool:
            if edits:
                edited.apply(edits)
                self.tallies[setting].examples.update(edit.example for edit in edits)
                self.tallies[setting].documents.add(document)
            return bool(edits)

        if settings.drop_markup:
            apply("drop_markup", markup.written_breaks(edited.text))
            apply("drop_markup", markup.escapes(edited.text))
            apply("drop_markup", markup.cdata(edited.text))
            apply("drop_markup", markup.colour_codes(edited.text))
            had_tags = apply("drop_markup", markup.tags(edited.text))
            # Escaped tags beside real ones are the author's words. Alone, they are the export's.
            if apply("drop_markup", markup.entities(edited.text)) and not had_tags:
                apply("drop_markup", markup.tags(edited.text))
            apply("drop_markup", markup.bbcode(edited.text))
        if settings.drop_links:
            apply("drop_links", links(edited.text))
        # Where each line is a unit, its end was meant.
        if settings.join_hyphenated and settings.unit != "line":
            apply("join_hyphenated", broken_words(edited.text, settings.language))
        return edited
