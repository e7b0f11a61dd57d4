title: Iris flowers in two clusters
data: iris
k: 2
scale: none
