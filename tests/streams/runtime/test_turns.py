import asyncio
from itertools import groupby

from headrace.runtime.turns import Turns


def test_jobs_alternate_and_the_loop_goes_round_between_them():
    async def work():
        turns, log = Turns(), []

        async def job(name):
            for _ in range(3):
                await turns.wait()
                log.append(name)

        jobs = asyncio.gather(job("a"), job("b"))
        while not jobs.done():
            log.append("-")
            await asyncio.sleep(0)
        return [(name, len(list(run))) for name, run in groupby(log)]

    runs = asyncio.run(work())
    assert "".join(name for name, _ in runs).rstrip("-") == "-a-b-a-b-a-b"
    assert min(length for name, length in runs[:-1] if name == "-") >= 4


def test_a_query_shortens_the_turns():
    turns = Turns()
    usual = turns.seconds()
    turns.note_query()
    assert turns.seconds() < usual / 4
