from sklearn.metrics import adjusted_rand_score

import kmeans_toolkit as kt
from benchmarks import hidden


def test_a_learned_distance_places_every_row(spark):
    table, groups = hidden.hidden_groups("one large size factor", seed=1)
    analysis = kt.analyze(spark.createDataFrame(table.assign(group=groups)), label="group")
    labelled = analysis.labels.toPandas()
    assert analysis.model.distance.axes
    assert adjusted_rand_score(labelled["group"], labelled["cluster"]) > 0.95
    assert analysis.model.predict(labelled).tolist() == labelled["cluster"].tolist()
