"""What is in each cluster."""

from kmeans_toolkit.explain.explanation import Cluster, Explanation, explain_clusters

__all__ = ["Cluster", "Explanation", "explain_clusters"]
