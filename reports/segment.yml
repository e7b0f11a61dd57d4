title: A flower and its background
template: segment
k: 4
