"""The running mean as Faust's docs would write it: an event at a time, with a Table, exactly once."""

import asyncio
import os

import faust
import uvloop

asyncio.set_event_loop(uvloop.new_event_loop())
app = faust.App(
    os.environ["GROUP"],
    broker=f"kafka://{os.environ['KAFKA']}",
    processing_guarantee="exactly_once",
    topic_partitions=8,
    broker_commit_interval=1,
    web_enabled=False,
)
readings, means = app.topic(os.environ["SOURCE"]), app.topic(os.environ["SINK"])
totals = app.Table("totals", default=lambda: (0.0, 0))


@app.agent(readings)
async def average(stream):
    async for reading in stream:
        sensor = reading["sensor"]
        total, count = totals[sensor]
        total, count = totals[sensor] = total + reading["value"], count + 1
        await means.send(key=sensor, value={"sensor": sensor, "time": reading["time"], "mean": total / count})


if __name__ == "__main__":
    # Faust's own command line would open a web server on every address.
    faust.Worker(app, loglevel="warning").execute_from_commandline()
