"""Which skills are likely to compete, by the words of their descriptions. No model is asked."""

import heapq
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import log, sqrt
from pathlib import Path
from typing import NamedTuple

from truepass.agents import HEADLESS
from truepass.agents.headless.driver import driver_of, skill_folders
from truepass.core.errors import InputError
from truepass.core.messages import Message, message_of, say
from truepass.skills.skillfile import FILE_NAME, SkillFile, read_skill
from truepass.skills.triggers.queries import positives_of
from truepass.skills.triggers.topics import claimed_part, common_terms, emphasis_of, repeated_in, topics_of

LEAST_SIMILARITY = 0.15

_NEAR_DUPLICATE = 0.8
"""From this similarity on, a pair is listed whatever words it shares."""
_LEAST_TELLING = 0.11
"""How much of the similarity of any other pair must come from words that are not common."""
_OF_A_BROAD_WORD = 0.35
"""The share that counts of a word such as "test", unless it is a main subject of both skills."""
_MAIN_SUBJECT = 0.75
"""A word is a main subject of a description if it weighs at least this share of the heaviest one."""

_NEIGHBOURS = 30
_LIKELY_RIVALS = 12
_RESCORED = 3000
_AT_RISK = 0.7
"""A query is at risk if it fits a rival's description at least this well, as a share of how it fits its own."""
_NOT_ENTERED = frozenset({".git", "node_modules", ".venv", "__pycache__", "_workspace", ".snapshots", ".truepass"})

Vector = dict[str, float]


class AtRisk(NamedTuple):
    query: str
    owner: str
    rival: str


class SkillOverlap(NamedTuple):
    """Two skills with similar descriptions."""

    first: str
    second: str
    paths: tuple[str, str]
    similarity: float
    """From 0 to 1."""
    shared: tuple[str, ...]
    """The words that both have, the most telling first."""
    at_risk: tuple[AtRisk, ...]
    """Queries of one that fit the other's description about as well."""


def usual_folders(root: Path) -> list[Path]:
    """Return the folders in which the agents look for skills, for this project and for this user."""
    projects = [root / folder for folder in skill_folders()]
    users = [folder for kind in HEADLESS for folder in driver_of(kind).user_folders()]
    return [folder for folder in dict.fromkeys([*projects, *users]) if os.path.isdir(folder)]


def collect(paths: Iterable[Path]) -> tuple[list[SkillFile], list[Message]]:
    """Return the skills at or under the paths that an agent could pick, and why each unusable one was left out.

    A skill that is installed for several agents counts once. Raises InputError for a path that does not exist.
    """
    skills: dict[tuple[str, str], SkillFile] = {}
    left_out, entered = [], set[tuple[int, int]]()
    for path in paths:
        if not os.path.exists(path):
            raise InputError(say("skill_errors.trigger.missing", path=path))
        for file in skill_files_under(str(path), entered) if os.path.isdir(path) else [str(path)]:
            try:
                skill = read_skill(file, quickly=True)
            except InputError as problem:
                left_out.append(message_of(problem))
                continue
            if not skill.description:
                left_out.append(say("skill_errors.trigger.no_description", file=file))
            elif skill.fires_by_itself:
                skills.setdefault((skill.name, skill.description), skill)
    return list(skills.values()), left_out


class Index:
    """Descriptions as vectors, in which a word weighs more the fewer skills have it."""

    def __init__(self, skills: Sequence[SkillFile]) -> None:
        self.skills = skills
        texts = [f"{skill.name} {claimed_part(skill.description)}" for skill in skills]
        self._words = list(map(topics_of, texts))
        counts = Counter(term for words in self._words for term in words)
        # With a few skills, a shared word is not thereby a common one.
        size = len(skills) + 20
        self._rarest = log(1 + size / 2)
        self._weights = {term: log(1 + size / max(count, 2)) for term, count in counts.items()}
        self._vectors = list(map(self._vector, texts))
        self._of_the_family = {term for term, count in counts.items() if count > max(3, len(skills) / 5)}
        """Words such as a product's name, which a whole family of skills has."""

    def similarity(self, first: int, second: int) -> float:
        """Return the cosine of two skills' descriptions, given their places in `skills`."""
        return _product(self._vectors[first], self._vectors[second])

    def ranked(self) -> list[tuple[int, int]]:
        """Return the pairs that are similar enough, as places in `skills`, the most similar first."""
        similarities = {pair: self.similarity(*pair) for pair in self._likely_pairs()}
        similar = [pair for pair, similarity in similarities.items() if self._are_rivals(*pair, similarity)]
        return sorted(similar, key=lambda pair: (-similarities[pair], pair))

    def _are_rivals(self, first: int, second: int, similarity: float) -> bool:
        if not LEAST_SIMILARITY <= similarity < _NEAR_DUPLICATE:
            return similarity >= _NEAR_DUPLICATE
        one, other = self._vectors[first], self._vectors[second]
        shared = (one.keys() & other.keys()) - common_terms("-")
        mains = [(shared - self._of_the_family) & self._main[place] for place in (first, second)]
        broad = (shared & (common_terms("~") | self._of_the_family)) - (mains[0] & mains[1])
        # One word that both mention in passing is chance.
        if len({self._words[first][term] for term in shared}) < 2 and not (mains[0] | mains[1]) - broad:
            return False
        parts = (one[term] * other[term] * (_OF_A_BROAD_WORD if term in broad else 1) for term in sorted(shared))
        return sum(parts) >= _LEAST_TELLING

    @cached_property
    def _main(self) -> list[set[str]]:
        return list(map(self._main_subjects, range(len(self.skills))))

    def _main_subjects(self, place: int) -> set[str]:
        """Return the terms of a skill's name, and those that its description repeats and that weigh most."""
        skill, vector = self.skills[place], self._vectors[place]
        least = _MAIN_SUBJECT * max(vector.values(), default=0.0)
        repeated = repeated_in(claimed_part(skill.description))
        return {term for term in repeated if vector[term] >= least} | topics_of(skill.name).keys()

    def _likely_pairs(self) -> list[tuple[int, int]]:
        """Pick the pairs that are worth scoring by their count of shared words, without trying every pair."""
        holders = defaultdict(list)
        for place, vector in enumerate(self._vectors):
            for term in vector:
                holders[term].append(place)
        # A word that very many have links each to a few of the others only, which keeps the work linear.
        shared_words: list[Counter[int]] = [Counter() for _ in self._vectors]
        for places in holders.values():
            for at, place in enumerate(places):
                shared_words[place].update(places[at + 1 : at + 1 + _NEIGHBOURS])
        sizes = [len(vector) for vector in self._vectors]
        estimates = (
            (shared**2 / (sizes[first] * sizes[second]), (first, second))
            for first, others in enumerate(shared_words)
            for second, shared in others.most_common(_LIKELY_RIVALS)
        )
        return [pair for _estimate, pair in heapq.nlargest(max(_RESCORED, 3 * len(sizes)), estimates)]

    def overlap(self, first: int, second: int) -> SkillOverlap:
        one, other = self.skills[first], self.skills[second]
        terms = sorted(
            self._words[first].keys() & self._words[second].keys(),
            key=lambda term: (-self._vectors[first][term] * self._vectors[second][term], term),
        )
        shared = dict.fromkeys(
            "/".join(dict.fromkeys(self._words[at][term] for at in (first, second))) for term in terms
        )
        return SkillOverlap(
            one.name,
            other.name,
            (os.path.relpath(one.folder), os.path.relpath(other.folder)),
            round(min(self.similarity(first, second), 1.0), 3),
            tuple(shared),
            (*self._at_risk(first, second), *self._at_risk(second, first)),
        )

    def telling_words(self, queries: Sequence[str], owner: str, taker: str) -> list[str]:
        """Return the words that mark these queries as the owner's: the commonest that the taker's description lacks."""
        names = [skill.name for skill in self.skills]
        of_owner, of_taker = self._words[names.index(owner)], self._words[names.index(taker)]
        found = [topics_of(query) for query in queries]
        counts = Counter(term for words in found for term in words if term not in of_taker)
        ranked = sorted(counts, key=lambda term: (term not in of_owner, -counts[term], term))
        return list(dict.fromkeys(next(words[term] for words in found if term in words) for term in ranked))[:4]

    def _at_risk(self, owner: int, rival: int) -> Iterator[AtRisk]:
        for query in positives_of(self.skills[owner]):
            asked = self._vector(query.text)
            own, other = (_product(asked, self._vectors[place]) for place in (owner, rival))
            if other and other >= _AT_RISK * own:
                yield AtRisk(query.text, self.skills[owner].name, self.skills[rival].name)

    def _vector(self, text: str) -> Vector:
        weights = {term: self._weights.get(term, self._rarest) * said for term, said in emphasis_of(text).items()}
        length = sqrt(sum(weight**2 for weight in weights.values()))
        return {term: weight / length for term, weight in weights.items()}


def _product(first: Vector, second: Vector) -> float:
    """Multiply two vectors. The terms are added in sorted order, so that rounding is the same in every run."""
    return sum(first[term] * second[term] for term in sorted(first.keys() & second.keys()))


def skill_files_under(top: str, entered: set[tuple[int, int]]) -> Iterator[str]:
    """Yield each SKILL.md under a folder. Links are followed, as skills are often installed as links.

    A skill's own folders are not entered. `entered` collects the folders seen, so that none is read twice.
    """
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        try:
            facts, names = os.stat(folder), sorted(os.listdir(folder))
        except OSError:
            continue
        if (facts.st_dev, facts.st_ino) in entered:
            continue
        entered.add((facts.st_dev, facts.st_ino))
        if own := next((name for name in names if name.lower() == FILE_NAME.lower()), None):
            yield os.path.join(folder, own)
        else:
            inner = (name for name in reversed(names) if name not in _NOT_ENTERED and not name.endswith("-workspace"))
            waiting += (os.path.join(folder, name) for name in inner)
