"""From a frame to column roles, and from those to the matrix that is clustered."""
