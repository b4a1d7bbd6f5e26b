"""The classifiers that ship in the package, against the sentences that they were made from."""

import json
import runpy
from pathlib import Path

import pytest

from truepass.claims.classifier import _WORTH_PACKING, MODELS, Classifier, classifier


@pytest.mark.parametrize("name", ["replies", "prompts"])
def test_a_model_is_made_from_the_present_sentences_and_reads_them_as_it_was_taught(name):
    training = runpy.run_path(str(Path(__file__).parents[2] / "training" / "train.py"))
    head = json.loads(Path(MODELS, f"{name}.bin").read_bytes().partition(b"\n")[0])
    assert head["sentences"] == training["digest"](name), "run python training/train.py"
    # A change to the features leaves the weights pointing at other n-grams.
    examples = training["examples"](name)[::20]
    right = sum(classifier(name).chances(text)[kind] > 0.5 for kind, text in examples)
    assert right > 0.97 * len(examples)


def test_a_model_gives_the_same_chances_once_it_is_packed_for_speed():
    model = Classifier(Path(MODELS, "replies.bin").read_bytes())
    texts = ["fixed the crash", "버그를 고쳤습니다", "", "İ" * 400]
    first = [model.chances(text) for text in texts]
    for _ in range(_WORTH_PACKING):
        model.chances("x")
    assert [model.chances(text) for text in texts] == first
