title: Five topics in synthetic documents
template: documents
