title: Iris flowers in three clusters
data: iris
k: 3
scale: none
