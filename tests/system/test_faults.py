"""The short run of the fault harness. Each test ends by comparing every result with a run without faults."""

from headrace.pipelines import BUILT_IN
from tests.system.faults import COMMIT_STEPS, Harness
from tests.system.support import MEAN


def test_kill_at_each_step_of_a_commit(fragile, own_servers):
    harness = Harness(fragile, own_servers, [MEAN], seed=1)
    for step in COMMIT_STEPS:
        harness.inflict("kill_in_commit", step)
    assert harness.verify()["mean"] > 1000


def test_workers_freeze_join_and_leave(fragile, own_servers):
    harness = Harness(fragile, own_servers, [MEAN], seed=2)
    harness.inflict("freeze_in_commit", "before-commit")
    harness.inflict("freeze_in_commit", "before-checkpoint")
    for fault in ("kill_in_restore", "join", "join", "pause", "terminate", "join"):
        harness.inflict(fault)
    assert harness.verify()["mean"] > 1000
    assert len(harness.alive()) > fragile.settings["shards"]


def test_all_six_pipelines_outlast_their_servers_and_workers(fragile, own_servers):
    harness = Harness(fragile, own_servers, list(BUILT_IN), seed=3, minutes=30)
    for fault in ("roll_back_redis", "fill_redis", "kill_in_commit", "wipe_redis", "roll_back_redis"):
        harness.inflict(fault)
    for fault in ("freeze_in_commit", "kill_kafka", "kill"):
        harness.inflict(fault)
    counts = harness.verify()
    assert all(counts[name] for name in ("sensors", "colocation", "hashtags", "rideshare"))
