title: Wines by their chemistry
data: wine
