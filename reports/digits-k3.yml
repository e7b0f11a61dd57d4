title: Handwritten digits in three clusters
data: digits
template: digits
k: 3
scale: none
