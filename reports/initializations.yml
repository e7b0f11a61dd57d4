template: initializations
data: iris
k: 3
scale: none
