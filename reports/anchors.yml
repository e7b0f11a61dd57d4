title: Nine anchors for generated boxes
template: anchors
k: 9
