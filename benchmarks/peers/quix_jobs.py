"""Quix Streams, exactly once: `mean` with its state store, or `snarimax` with river."""

import os
import sys

from quixstreams import Application

forecasters = {}


def mean(reading, state):
    total, count = state.get("totals", (0.0, 0))
    total, count = total + reading["value"], count + 1
    state.set("totals", (total, count))
    return {"sensor": reading["sensor"], "time": reading["time"], "mean": total / count}


def snarimax(reading):
    """Its models stay in memory only, which spares it the cost of storing them."""
    if (model := forecasters.get(reading["sensor"])) is None:
        from river import linear_model, optim, preprocessing, time_series

        regression = linear_model.LinearRegression(optim.SGD(0.001), intercept_lr=0)
        model = time_series.SNARIMAX(p=6, d=1, q=0, regressor=preprocessing.StandardScaler() | regression)
        forecasters[reading["sensor"]] = model
    model.learn_one(reading["value"])
    return {"sensor": reading["sensor"], "time": reading["time"], "values": model.forecast(4)}


if __name__ == "__main__":
    app = Application(
        os.environ["KAFKA"],
        consumer_group=os.environ["GROUP"],
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=1,
        loglevel="WARNING",
    )
    readings = app.dataframe(app.topic(os.environ["SOURCE"]))
    results = readings.apply(mean, stateful=True) if sys.argv[1] == "mean" else readings.apply(snarimax)
    results.to_topic(app.topic(os.environ["SINK"]))
    app.run()
