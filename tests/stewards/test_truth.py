import io

import pytest

from app.errors import BadInput
from app.records.readers.truth import read_truth
from app.services.evaluation import evaluate
from tests.stewards.support import LINKED

HEADER = "source,record_id,person\n"


def read(text):
    return read_truth(io.BytesIO(text.encode()))


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a,12,0\nb,007,0\n",
        "\ufeffLabels\r\n\r\nCluster ID;Note;Record ID;Source\r\n0.0;;12.0;a\r\n0;seen;'007;b\r\nTotal;2;;\r\n",
        HEADER + " a , 12 ,\uff10\nb,007,0\nb,007,0\na,13,\na,14,#N/A\n",
    ],
    ids=["plain", "spreadsheet", "typed"],
)
def test_labels_are_read_however_they_were_saved(text):
    assert read(text) == {"a/12": "0", "b/007": "0"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,record_id\na,1\n", "source, record_id and person"),
        (HEADER + "a,,p1\n", "Line 2: There is no record_id"),
        (HEADER + "state board,1,p1\n", "Line 2: 'state board' cannot name a source"),
        (HEADER + "a,1\x00,p1\n", "Line 2: .* printable"),
        (HEADER + "a,1,p1\na,1,p2\n", "Line 3 gives a record a second person"),
        (HEADER + "a,1,1.23E+09\n", "Line 2: The person was rounded"),
    ],
)
def test_labels_that_cannot_be_trusted_are_refused(text, cause):
    with pytest.raises(BadInput, match=cause):
        read(text)


def test_a_source_may_be_in_another_case_and_missing_records_are_named(masterfile):
    masterfile.push("a", *LINKED)
    found = evaluate(masterfile.store, read(HEADER + "A,c1,p1\na,c2,P1\nb,c3,p2\n"))
    assert (found.precision, found.recall, found.missing_examples) == (1, 1, ["b/c3"])
    with pytest.raises(BadInput, match=r"No labelled record is stored\. The file's sources are b"):
        evaluate(masterfile.store, {"b/c1": "p1"})
