import numpy as np
import pytest
from pyspark.ml.linalg import Vectors

import kmeans_toolkit as kt
from tests.engine import naive


def test_features_vectors_are_clustered_and_other_columns_pass_through(spark):
    X = naive.blobs(300, 3)
    weights = np.arange(len(X)) % 3 + 1.0
    vectors = [Vectors.dense(row) for row in X[:100]]
    vectors += [Vectors.sparse(3, range(3), row) for row in X[100:]]
    ids = [f"Customer {number}" for number in range(len(X))]
    frame = spark.createDataFrame(
        list(zip(ids, weights.tolist(), vectors, strict=True)), ["id", "w.kg", "features"]
    )
    far = kt.KMeans(4, init=X[:4], tol=0).fit(frame, sample_weight="w.kg")
    near = kt.KMeans(4, init=X[:4], tol=0).fit(X, sample_weight=weights)
    np.testing.assert_allclose(far.cluster_centers_, near.cluster_centers_, atol=1e-9)
    for labelled in (far.labels_, far.predict(frame), near.predict(frame)):
        assert labelled.columns == [*frame.columns, "cluster"]
        found = {row.id: (row.cluster, row.features) for row in labelled.collect()}
        assert [found[one] for one in ids] == list(zip(near.labels_, vectors, strict=True))


@pytest.mark.parametrize("faulty", [None, Vectors.dense(1, 2, 3)])
def test_a_null_or_longer_vector_is_refused(spark, faulty):
    rows = [(Vectors.dense(1, 2),), (Vectors.dense(3, 4),), (faulty,)]
    with pytest.raises(kt.InputError, match="features"):
        kt.KMeans(2).fit(spark.createDataFrame(rows, ["features"]))
