title: A photo in eight colours
template: quantize
k: 8
ks: [2, 4, 16, 64]
