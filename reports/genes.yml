title: Expression patterns of synthetic genes
template: genes
