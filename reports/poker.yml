title: The 169 starting hands in eight buckets
template: poker
k: 8
