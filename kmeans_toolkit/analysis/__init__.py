"""The whole job on a table: read, prepare, choose k, fit, number and explain."""
