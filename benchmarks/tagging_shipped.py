"""Score the shipped English models on test parts.

HMM_DATA=... python benchmarks/tagging_shipped.py
"""

from timing import print_table

from hmmapps import Source
from hmmapps.pos import adapter
from hmmapps.pos.formats.conllu import with_tags_from
from hmmapps.pos.shipped import english
from hmmapps.pos.shipped.penn import classic


def main() -> None:
    ewt = list(adapter.read(Source("en_ewt-test")))
    ewt_penn = [with_tags_from(sentence, "xpos") for sentence in ewt]
    cases = [
        ("native", "treebank", "treebank"),
        ("native", "EWT, brought to classic Penn conventions", list(map(classic, ewt_penn))),
        ("native", "EWT's XPOS as it is", ewt),
        ("native", "sample-text-test", "sample-text-test"),
        ("universal", "treebank", list(adapter.read(Source("treebank"), tagset="universal"))),
        ("upos", "EWT", ewt),
    ]
    rows = []
    for tagset, title, text in cases:
        scores = adapter.evaluate(text, model=english(tagset))
        rows.append(
            [tagset, title, *(f"{100 * scores[k]:.2f}" for k in ("accuracy", "unknown_accuracy"))]
        )
    print_table("Accuracy in percent.", ["Tags", "Test text", "All words", "Unknown words"], rows)


if __name__ == "__main__":
    main()
