title: Handwritten digits in ten clusters
data: digits
template: digits
k: 10
scale: none
