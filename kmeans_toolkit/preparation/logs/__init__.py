"""From a log, with many lines for each customer, to a table with one row for each."""
