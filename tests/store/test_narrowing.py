import msgspec
import pytest

from intona.measures import Span
from intona.results import Row, ScoredWord
from intona_shared.store.narrowing import narrow_decoder
from intona_shared.store.rows import load_row, stored_json
from tests.reports.rows import failed, note, row

WORDED = row(
    feedback=(note("flat", "Move more.", 0.5, 1.0),), words=(ScoredWord("é", None, Span(0.0, 1.0), None),)
)
OLD = """{"profile": "speech", "algorithm_version": "speech-1", "measures": {},
          "feedback": [{"kind": "flat", "start": null, "end": null, "message": "Move more."}]}"""


@pytest.mark.parametrize("document", [stored_json(WORDED), stored_json(failed(extra={"a": "b"})), OLD])
def test_with_no_field_named_it_gives_the_whole_record_with_its_defaults(document):
    assert msgspec.json.encode(narrow_decoder(Row).decode(document)) == msgspec.json.encode(
        load_row(document)
    )


def test_an_older_row_is_shown_with_the_fields_that_came_later():
    shown = load_row(OLD).to_dict()
    assert (shown["feedback"][0]["words"], shown["measures"]["points_lost"]) == ([], None)


def test_named_fields_are_kept_at_any_depth():
    decoder = narrow_decoder(Row, "score", "dtw", "words.text", "words.reference.end")
    assert msgspec.to_builtins(decoder.decode(stored_json(WORDED))) == {
        "score": 80.0,
        "dtw": {"distance": 0.1 + 0.2, "normalized": 0.5},
        "words": ({"text": "é", "reference": {"end": 1.0}},),
    }


def test_a_field_that_the_record_lacks_is_refused():
    with pytest.raises(KeyError, match="colour"):
        narrow_decoder(Row, "words.colour")
