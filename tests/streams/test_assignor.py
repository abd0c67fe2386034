from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.kafka.assignor import share_out


def shares(families, members, before):
    topics = {member: {topic for family in families for topic, _ in family} for member in members}
    return share_out(families, topics, {member: set(before.get(member, ())) for member in members})


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    sizes=st.lists(st.integers(1, 12), min_size=1, max_size=4),
    groups=st.lists(st.sets(st.sampled_from("abcde"), min_size=1), min_size=1, max_size=4),
)
def test_every_job_has_one_owner_and_shares_are_even_and_stay(sizes, groups):
    families = [[(f"topic-{family}", number) for number in range(size)] for family, size in enumerate(sizes)]
    owned = {}
    for members in groups:
        owned = shares(families, members, owned)
        assert sorted(token for share in owned.values() for token in share) == sorted(
            token for one in families for token in one
        )
        for family in families:
            counts = [len(set(share) & set(family)) for share in owned.values()]
            assert max(counts) - min(counts) <= 1
        assert {m: set(s) for m, s in shares(families, members, owned).items()} == {
            m: set(s) for m, s in owned.items()
        }


def test_a_newcomer_takes_only_its_share():
    family = [("shards", number) for number in range(9)]
    before = shares([family], "ab", {})
    after = shares([family], "abc", before)
    assert len(after["c"]) == 3
    assert all(set(after[member]) < set(before[member]) for member in "ab")


def test_jobs_go_only_to_workers_that_run_their_pipeline():
    found = share_out(
        [[("x", 0), ("y", 0), ("z", 0)]], {"a": {"x", "y"}, "b": {"z"}}, {"a": set(), "b": set()}
    )
    assert found == {"a": [("x", 0), ("y", 0)], "b": [("z", 0)]}
