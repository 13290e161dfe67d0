"""Tag filters in SQL, held against the same rules in plain Python."""

from itertools import combinations

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from banks.tag_groups import TagGroup, matching_groups
from banks.tags import subject_of
from memories.models import Memory
from tests.harness import ok

TAGS = ["red", "Red", 'a,"b} {c']
TAG_SETS = [set(each) for size in range(4) for each in combinations(TAGS, size)]
MODES = ["any", "all", "any_strict", "all_strict", "exact"]

leaves = st.fixed_dictionaries(
    {"tags": st.lists(st.sampled_from([*TAGS, "unused"]), max_size=4)}, optional={"match": st.sampled_from(MODES)}
)
groups = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.fixed_dictionaries({"and": st.lists(inner, min_size=1, max_size=3)}),
        st.fixed_dictionaries({"or": st.lists(inner, min_size=1, max_size=3)}),
        st.fixed_dictionaries({"not": inner}),
    ),
    max_leaves=6,
)


def matches(has, wanted, mode):
    if mode == "exact":
        return has == wanted
    if not wanted:
        return True
    if not has:
        return not mode.endswith("_strict")
    return bool(has & wanted) if mode.startswith("any") else has >= wanted


def holds(has, group):
    if "not" in group:
        return not holds(has, group["not"])
    if "and" in group:
        return all(holds(has, part) for part in group["and"])
    if "or" in group:
        return any(holds(has, part) for part in group["or"])
    return matches(has, set(group["tags"]), group.get("match", "any_strict"))


def in_order(tag_sets):
    return sorted(sorted(tags) for tags in tag_sets)


@pytest.fixture
def tagged(bank):
    """One memory for every set of tags."""
    bank.retain(*({"content": f"Hive {n} holds bees.", "tags": list(tags)} for n, tags in enumerate(TAG_SETS)))
    return bank


def recalled_tags(bank, **filters):
    return in_order(each["tags"] for each in bank.recall("bees", types=["world"], budget="low", **filters)["results"])


def test_every_mode_filters_recall_and_the_list(tagged):
    for mode in MODES:
        for wanted in ([], TAGS[:1], TAGS[1:]):
            expected = in_order(has for has in TAG_SETS if matches(has, set(wanted), mode))
            assert recalled_tags(tagged, tags=wanted, tags_match=mode) == expected, (mode, wanted)
            assert in_order(each["tags"] for each in tagged.memories(tags=wanted, tags_match=mode)) == expected


def test_nested_groups_select_what_the_rules_say(tagged, owner):
    memories = Memory.objects.filter(bank__team=owner.team, type="world")

    @given(st.lists(groups, max_size=2))
    @settings(max_examples=200, suppress_health_check=[HealthCheck.too_slow])
    def check(filters):
        condition = matching_groups([TagGroup.model_validate(group) for group in filters], lambda tag: [])
        expected = in_order(has for has in TAG_SETS if all(holds(has, group) for group in filters))
        assert in_order(memories.filter(condition).values_list("tags", flat=True)) == expected

    check()


def test_recall_takes_groups(tagged):
    group = {"or": [{"tags": [], "match": "exact"}, {"and": [{"tags": ["red"]}, {"not": {"tags": TAGS[1:]}}]}]}
    assert recalled_tags(tagged, tag_groups=[group]) == [[], ["red"]]


def test_a_fuzzy_leaf_forgives_a_spelling(bank):
    bank.retain({"content": "Bees swarm.", "tags": ["beekeeping"]}, {"content": "Bees sting.", "tags": ["first aid"]})
    assert recalled_tags(bank, tag_groups=[{"tags": ["beekeping"]}]) == []
    assert recalled_tags(bank, tag_groups=[{"tags": ["beekeping"], "resolve": "fuzzy"}]) == [["beekeeping"]]


@pytest.mark.parametrize(
    "filters",
    [
        {"tags": ["red"], "tag_groups": [{"tags": ["red"]}]},
        {"tags_match": "some"},
        {"tag_groups": [{}]},
        {"tag_groups": [{"tags": ["red"], "not": {"tags": ["red"]}}]},
        {"tag_groups": [{"tags": ["red"]}] * 201},
    ],
)
def test_a_filter_that_makes_no_sense_is_422(bank, filters):
    ok(bank.post("/memories/recall", query="bees"))
    assert bank.post("/memories/recall", query="bees", **filters).status_code == 422


@pytest.mark.parametrize(
    ("tags", "subject"),
    [(["user:maya", "chat"], "maya"), (["user:maya", "user:tomas"], None), (["user:"], None), (["chat"], None)],
)
def test_exactly_one_end_user_tag_names_a_subject(tags, subject):
    assert subject_of(tags, "user:") == subject
